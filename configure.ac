AC_PREREQ([2.69])
AC_INIT([clspan], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_CHECK_HEADER([CL/cl_icd.h], [], [AC_MSG_ERROR([the OpenCL headers are missing; run scripts/deps])],
                [#define CL_TARGET_OPENCL_VERSION 300])
PKG_CHECK_MODULES([MPI], [mpich])
PKG_CHECK_MODULES([CMOCKA], [cmocka])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
