! STDCL for Fortran. The module holds only interfaces: its code is in libstdcl.
! Strings must end in C_NULL_CHAR, and flags are summed with +.
module stdcl
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: CL_INT = C_INT, CL_FLOAT = C_FLOAT, CL_DOUBLE = C_DOUBLE

  integer(C_INT), parameter :: CLLD_DEFAULT = 0
  integer(C_INT), parameter :: CLLD_LAZY = 1
  integer(C_INT), parameter :: CLLD_NOW = 2
  integer(C_INT), parameter :: CLLD_NOBUILD = 4
  integer(C_INT), parameter :: CLLD_GLOBAL = 8

  integer(C_INT), parameter :: CL_EVENT_WAIT = 1
  integer(C_INT), parameter :: CL_EVENT_NOWAIT = 2
  integer(C_INT), parameter :: CL_EVENT_NORELEASE = 8
  integer(C_INT), parameter :: CL_KERNEL_EVENT = int(z'10', C_INT)
  integer(C_INT), parameter :: CL_MEM_EVENT = int(z'20', C_INT)
  integer(C_INT), parameter :: CL_ALL_EVENT = int(z'30', C_INT)

  integer(C_INT), parameter :: CL_MEM_RO = 1
  integer(C_INT), parameter :: CL_MEM_WO = 2
  integer(C_INT), parameter :: CL_MEM_RW = 3
  integer(C_INT), parameter :: CL_MEM_HOST = int(z'100', C_INT)
  integer(C_INT), parameter :: CL_MEM_DEVICE = int(z'200', C_INT)
  integer(C_INT), parameter :: CL_MEM_NOCOPY = int(z'400', C_INT)
  integer(C_INT), parameter :: CL_MEM_DETACHED = int(z'1000', C_INT)
  integer(C_INT), parameter :: CL_MEM_NOFORCE = int(z'2000', C_INT)
  integer(C_INT), parameter :: CL_MEM_IMAGE2D = int(z'10000', C_INT)

  type(C_PTR), bind(C, name="stddev") :: stddev
  type(C_PTR), bind(C, name="stdcpu") :: stdcpu
  type(C_PTR), bind(C, name="stdgpu") :: stdgpu
  type(C_PTR), bind(C, name="stdacc") :: stdacc
  type(C_PTR), bind(C, name="stdrpu") :: stdrpu

  type, bind(C) :: clndrange_struct
    integer(C_SIZE_T) :: dim
    integer(C_SIZE_T) :: gtid_offset(4), gtid(4), ltid(4)
  end type

  interface
    subroutine stdcl_init() bind(C, name="stdcl_init")
    end subroutine

    function clgetndev(cp) bind(C, name="clgetndev")
      import
      type(C_PTR), value :: cp
      integer(C_INT) :: clgetndev
    end function

    function clopen(cp, file, flags) bind(C, name="clopen")
      import
      type(C_PTR), value :: cp
      character(kind=C_CHAR), intent(in) :: file(*)
      integer(C_INT), value :: flags
      type(C_PTR) :: clopen
    end function

    function clsopen(cp, source, flags) bind(C, name="clsopen")
      import
      type(C_PTR), value :: cp
      character(kind=C_CHAR), intent(in) :: source(*)
      integer(C_INT), value :: flags
      type(C_PTR) :: clsopen
    end function

    function clbuild(cp, handle, options, flags) bind(C, name="clbuild")
      import
      type(C_PTR), value :: cp, handle
      character(kind=C_CHAR), intent(in) :: options(*)
      integer(C_INT), value :: flags
      type(C_PTR) :: clbuild
    end function

    function clsym(cp, handle, name, flags) bind(C, name="clsym")
      import
      type(C_PTR), value :: cp, handle
      character(kind=C_CHAR), intent(in) :: name(*)
      integer(C_INT), value :: flags
      type(C_PTR) :: clsym
    end function

    function clclose(cp, handle) bind(C, name="clclose")
      import
      type(C_PTR), value :: cp, handle
      integer(C_INT) :: clclose
    end function

    function clmalloc(cp, size, flags) bind(C, name="clmalloc")
      import
      type(C_PTR), value :: cp
      integer(C_SIZE_T), value :: size
      integer(C_INT), value :: flags
      type(C_PTR) :: clmalloc
    end function

    function clmrealloc(cp, ptr, size, flags) bind(C, name="clmrealloc")
      import
      type(C_PTR), value :: cp, ptr
      integer(C_SIZE_T), value :: size
      integer(C_INT), value :: flags
      type(C_PTR) :: clmrealloc
    end function

    function clfree(ptr) bind(C, name="clfree")
      import
      type(C_PTR), value :: ptr
      integer(C_INT) :: clfree
    end function

    function clsizeofmem(ptr) bind(C, name="clsizeofmem")
      import
      type(C_PTR), value :: ptr
      integer(C_SIZE_T) :: clsizeofmem
    end function

    ! These two give a null pointer on success.
    function clmattach(cp, ptr) bind(C, name="__stdcl_f_attach")
      import
      type(C_PTR), value :: cp, ptr
      type(C_PTR) :: clmattach
    end function

    function clmdetach(ptr) bind(C, name="__stdcl_f_detach")
      import
      type(C_PTR), value :: ptr
      type(C_PTR) :: clmdetach
    end function

    function clmsync(cp, devnum, ptr, flags) bind(C, name="clmsync")
      import
      type(C_PTR), value :: cp, ptr
      integer(C_INT), value :: devnum, flags
      type(C_PTR) :: clmsync
    end function

    function clmcopy(cp, devnum, src, dst, flags) bind(C, name="clmcopy")
      import
      type(C_PTR), value :: cp, src, dst
      integer(C_INT), value :: devnum, flags
      type(C_PTR) :: clmcopy
    end function

    function clndrange_init1d(offset0, global0, local0) bind(C, name="__stdcl_f_range1")
      import
      integer(C_INT), value :: offset0, global0, local0
      type(clndrange_struct) :: clndrange_init1d
    end function

    function clndrange_init2d(offset0, global0, local0, offset1, global1, local1) &
        bind(C, name="__stdcl_f_range2")
      import
      integer(C_INT), value :: offset0, global0, local0, offset1, global1, local1
      type(clndrange_struct) :: clndrange_init2d
    end function

    function clndrange_init3d(offset0, global0, local0, offset1, global1, local1, offset2, global2, local2) &
        bind(C, name="__stdcl_f_range3")
      import
      integer(C_INT), value :: offset0, global0, local0, offset1, global1, local1, offset2, global2, local2
      type(clndrange_struct) :: clndrange_init3d
    end function

    function clarg_set_global(cp, krn, argnum, ptr) bind(C, name="__stdcl_f_arg_global")
      import
      type(C_PTR), value :: cp, krn, ptr
      integer(C_INT), value :: argnum
      integer(C_INT) :: clarg_set_global
    end function

    function clarg_set_local(cp, krn, argnum, size) bind(C, name="clarg_set_local")
      import
      type(C_PTR), value :: cp, krn
      integer(C_INT), value :: argnum
      integer(C_SIZE_T), value :: size
      integer(C_INT) :: clarg_set_local
    end function

    function clfork(cp, devnum, krn, ndr, flags) bind(C, name="clfork")
      import
      type(C_PTR), value :: cp, krn, ndr
      integer(C_INT), value :: devnum, flags
      type(C_PTR) :: clfork
    end function

    function clwait(cp, devnum, flags) bind(C, name="clwait")
      import
      type(C_PTR), value :: cp
      integer(C_INT), value :: devnum, flags
      type(C_PTR) :: clwait
    end function

    function clwaitev(cp, devnum, event, flags) bind(C, name="clwaitev")
      import
      type(C_PTR), value :: cp, event
      integer(C_INT), value :: devnum, flags
      type(C_PTR) :: clwaitev
    end function

    function clflush(cp, devnum, flags) bind(C, name="clflush")
      import
      type(C_PTR), value :: cp
      integer(C_INT), value :: devnum, flags
      integer(C_INT) :: clflush
    end function
  end interface

  interface clarg_set
    function clarg_set_int(cp, krn, argnum, arg) bind(C, name="__stdcl_f_arg_int")
      import
      type(C_PTR), value :: cp, krn
      integer(C_INT), value :: argnum, arg
      integer(C_INT) :: clarg_set_int
    end function

    function clarg_set_long(cp, krn, argnum, arg) bind(C, name="__stdcl_f_arg_long")
      import
      type(C_PTR), value :: cp, krn
      integer(C_INT), value :: argnum
      integer(C_INT64_T), value :: arg
      integer(C_INT) :: clarg_set_long
    end function

    function clarg_set_float(cp, krn, argnum, arg) bind(C, name="__stdcl_f_arg_float")
      import
      type(C_PTR), value :: cp, krn
      integer(C_INT), value :: argnum
      real(C_FLOAT), value :: arg
      integer(C_INT) :: clarg_set_float
    end function

    function clarg_set_double(cp, krn, argnum, arg) bind(C, name="__stdcl_f_arg_double")
      import
      type(C_PTR), value :: cp, krn
      integer(C_INT), value :: argnum
      real(C_DOUBLE), value :: arg
      integer(C_INT) :: clarg_set_double
    end function
  end interface
end module
