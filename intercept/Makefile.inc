include intercept/source/Makefile.inc
