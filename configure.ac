AC_PREREQ([2.69])
AC_INIT([clspan], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AC_REQUIRE_AUX_FILE([tap-driver.sh])

AC_PROG_CC
AM_PROG_AR
AC_PROG_LN_S
AC_PROG_AWK
AC_PROG_SED
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AC_CHECK_HEADER([CL/cl_icd.h], [], [AC_MSG_ERROR([the OpenCL headers are missing; run scripts/deps])],
                [#define CL_TARGET_OPENCL_VERSION 300])

AC_ARG_WITH([mpi],
            [AS_HELP_STRING([--with-mpi=mpich|openmpi],
                            [the MPI to build with (default: MPICH if present, else Open MPI)])],
            [],
            [with_mpi=mpich
             PKG_CHECK_EXISTS([mpich], [], [PKG_CHECK_EXISTS([ompi-c], [with_mpi=openmpi])])])
AS_CASE([$with_mpi],
        [mpich], [mpi_module=mpich],
        [openmpi], [mpi_module=ompi-c],
        [AC_MSG_ERROR([--with-mpi takes mpich or openmpi, not '$with_mpi'])])
PKG_CHECK_MODULES([MPI], [$mpi_module], [],
                  [AC_MSG_ERROR([pkg-config does not find $mpi_module; run scripts/deps, or set PKG_CONFIG_PATH])])
AC_SUBST([MPI_NAME], [$with_mpi])

dnl Where both MPIs are installed, plain mpiexec may belong to the other one.
AC_ARG_VAR([MPIEXEC], [the launcher that belongs to the chosen MPI])
AC_CHECK_PROGS([MPIEXEC], [mpiexec.$with_mpi], [mpiexec])
AC_DEFINE_UNQUOTED([CLSPAN_MPIEXEC], ["$MPIEXEC"], [The default MPI launcher.])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_ENABLE([sanitizer],
              [AS_HELP_STRING([--enable-sanitizer=LIST], [build with address,undefined or with thread])],
              [], [enable_sanitizer=no])
AS_CASE([$enable_sanitizer],
        [no], [],
        [address|undefined|address,undefined|undefined,address|thread],
        [SANITIZER=$enable_sanitizer
         SANITIZER_CFLAGS="-fsanitize=$SANITIZER -fno-sanitize-recover=all -fno-omit-frame-pointer"],
        [AC_MSG_ERROR([--enable-sanitizer takes address,undefined or thread])])
AC_SUBST([SANITIZER])
AC_SUBST([SANITIZER_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([MPI: $with_mpi, launched by $MPIEXEC; CMocka: $have_cmocka; sanitizer: $enable_sanitizer])
