# Builds the examples against an installed SDK. Copy this folder somewhere writable, then:
#
#   make          build every example that this machine has the tools for
#   make check    also run them; each checks its own result
#   make check-mpi    build the MPI example, and run it on four ranks
#
# pkg-config must know the SDK, and clcc must be on the PATH: in a user install, source
# share/coprthr/env.sh. The Rust example is built by Cargo, in the SDK's source tree.

CLCC ?= clcc
MPICC ?= mpicc
MPIRUN ?= mpirun
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -Wall
CXXFLAGS ?= -O2 -Wall
FFLAGS ?= -O2 -Wall
ifeq ($(origin FC),default)
FC = gfortran
endif

STDCL_CFLAGS := $(shell $(PKG_CONFIG) --cflags stdcl)
STDCL_LIBS := $(shell $(PKG_CONFIG) --libs stdcl)
# gfortran looks for modules only where -I says, which pkg-config drops for /usr/include.
STDCL_FFLAGS := $(shell PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1 $(PKG_CONFIG) --cflags stdcl)

works = $(shell ($(1)) >/dev/null 2>&1 && echo yes)
has_header = $(call works,$(CXX) $(STDCL_CFLAGS) -E -x c++ -include $(1) /dev/null)

PROGRAMS := c/matvec c/nbody
ifeq ($(call works,$(PKG_CONFIG) --exists coprthr),yes)
PROGRAMS += coprthr/stream coprthr/workers
else
$(info Skipping coprthr/stream and coprthr/workers: the SDK has no libcoprthr.)
endif
ifeq ($(call works,$(CLCC) --version),yes)
PROGRAMS += c/wave
else
$(info Skipping c/wave: there is no $(CLCC).)
endif
ifeq ($(call has_header,CLETE/clvector_CLETE.h),yes)
PROGRAMS += cxx/options
else
$(info Skipping cxx/options: it needs a C++ compiler and an SDK with CLETE.)
endif
ifeq ($(call has_header,CLETE/clmulti_array_CLETE.h),yes)
PROGRAMS += cxx/cooling
else
$(info Skipping cxx/cooling: it needs a C++ compiler, Boost's headers and an SDK with CLETE.)
endif
ifeq ($(call works,$(FC) $(STDCL_FFLAGS) -fsyntax-only fortran/saxpy.f90),yes)
PROGRAMS += fortran/saxpy
else
$(info Skipping fortran/saxpy: it needs $(FC) and an SDK configured with --enable-fortran.)
endif

.PHONY: all check check-mpi clean
all: $(PROGRAMS)

c/%: c/%.c
	$(CC) $(CFLAGS) $(STDCL_CFLAGS) $(filter %.c %.o,$^) $(LDFLAGS) $(STDCL_LIBS) -lm -o $@

coprthr/%: coprthr/%.c
	$(CC) $(CFLAGS) $< $(LDFLAGS) $(shell $(PKG_CONFIG) --cflags --libs coprthr) -o $@

cxx/%: cxx/%.cpp
	$(CXX) $(CXXFLAGS) $(STDCL_CFLAGS) $< $(LDFLAGS) $(STDCL_LIBS) -o $@

fortran/%: fortran/%.f90
	$(FC) $(FFLAGS) $(STDCL_FFLAGS) $< $(LDFLAGS) $(STDCL_LIBS) -o $@

mpi/%: mpi/%.c
	$(MPICC) $(CFLAGS) $(STDCL_CFLAGS) $< $(LDFLAGS) $(STDCL_LIBS) -lm -o $@

%_kernels.o: %.cl
	$(CLCC) $(CLCCFLAGS) -k -MD $< -o $@

c/wave: c/wave_kernels.o c/png.h
-include c/wave_kernels.d

check: all
	@for program in $(PROGRAMS); do \
	    echo "== $$program"; (cd $${program%/*} && ./$${program#*/}) || exit; \
	done

check-mpi: mpi/nbody
	cd mpi && $(MPIRUN) -n 4 ./nbody

clean:
	rm -f $(PROGRAMS) mpi/nbody c/*.o c/*.d c/wave.png
