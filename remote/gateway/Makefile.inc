pkglibexec_PROGRAMS += clspan-gateway
clspan_gateway_SOURCES = \
	remote/gateway/down.c remote/gateway/down.h \
	remote/gateway/main.c \
	remote/gateway/slice.c remote/gateway/slice.h \
	remote/gateway/up.c remote/gateway/up.h
clspan_gateway_LDADD = libjob.la libmesh.la libbase.la
