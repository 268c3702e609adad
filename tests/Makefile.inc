include tests/unit/Makefile.inc
include tests/api/Makefile.inc
include tests/launch/Makefile.inc
include tests/source/Makefile.inc
include tests/programs/Makefile.inc
