include remote/protocol/Makefile.inc
include remote/transport/Makefile.inc
include remote/supervisor/Makefile.inc
include remote/gateway/Makefile.inc
include remote/executor/Makefile.inc
include remote/worker/Makefile.inc
