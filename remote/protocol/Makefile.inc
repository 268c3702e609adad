noinst_LTLIBRARIES += libprotocol.la
libprotocol_la_SOURCES = \
	remote/protocol/box.c remote/protocol/box.h \
	remote/protocol/fragment.c remote/protocol/fragment.h \
	remote/protocol/message.c remote/protocol/message.h \
	remote/protocol/messages.def
