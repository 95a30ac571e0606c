! Uses every name of the module.
program all
  use stdcl
  implicit none

  character(*), parameter :: source = &
    "#pragma OPENCL EXTENSION cl_khr_fp64 : enable" // C_NEW_LINE // &
    "__kernel void k(int i, float f, double d, __global double* out) {" // &
    "  out[get_global_id(0) + 2 * get_global_id(1) + 4 * get_global_id(2)] = i + f + d + EXTRA; }"
  type(C_PTR) :: cp, handle, kernel, a, b, event
  type(clndrange_struct), target :: range
  real(CL_DOUBLE), pointer :: doubles(:)
  integer(CL_INT), pointer :: integers(:)

  cp = stdcpu
  call check(c_associated(stddev) .and. .not. (c_associated(stdgpu) .or. c_associated(stdacc) .or. c_associated(stdrpu)))
  call check(clgetndev(cp) == 1)
  call check(CLLD_DEFAULT + CLLD_LAZY + CLLD_NOW + CLLD_NOBUILD + CLLD_GLOBAL == 15)
  call check(CL_MEM_RO + CL_MEM_WO == CL_MEM_RW .and. CL_MEM_NOCOPY + CL_MEM_NOFORCE + CL_MEM_IMAGE2D == 74752)
  call check(CL_KERNEL_EVENT + CL_MEM_EVENT == CL_ALL_EVENT)

  handle = clsopen(cp, source // C_NULL_CHAR, CLLD_NOBUILD)
  event = clbuild(cp, handle, "-DEXTRA=100" // C_NULL_CHAR, 0)
  kernel = clsym(cp, handle, "k" // C_NULL_CHAR, CLLD_NOW)
  a = clmalloc(cp, 8_C_SIZE_T, CL_MEM_DETACHED)
  call check(.not. c_associated(clmattach(cp, a)))
  a = clmrealloc(cp, a, 64_C_SIZE_T, 0)
  b = clmalloc(cp, clsizeofmem(a), 0)

  call check(clarg_set(cp, kernel, 0, 1) == 0)
  call check(clarg_set(cp, kernel, 1, 9.0_CL_FLOAT) == 0)
  call check(clarg_set(cp, kernel, 1, 2) == 0)  ! which becomes a float
  call check(clarg_set(cp, kernel, 2, 0.5_CL_DOUBLE) == 0)
  call check(clarg_set_global(cp, kernel, 3, a) == 0)
  range = clndrange_init2d(1, 2, 3, 4, 5, 6)
  call check(range%dim == 2 .and. range%gtid_offset(2) == 4 .and. range%gtid(2) == 5 .and. range%ltid(2) == 6)
  range = clndrange_init3d(0, 2, 1, 0, 2, 1, 0, 2, 1)
  event = clfork(cp, 0, kernel, C_LOC(range), CL_EVENT_NOWAIT)
  call check(c_associated(clwaitev(cp, 0, event, CL_EVENT_NORELEASE), event))
  event = clmcopy(cp, 0, a, b, CL_EVENT_NOWAIT)
  event = clmsync(cp, 0, b, CL_MEM_HOST + CL_EVENT_NOWAIT)
  call check(clflush(cp, 0, 0) == 0)
  event = clwait(cp, 0, CL_ALL_EVENT)
  call c_f_pointer(b, doubles, [8])
  call check(maxval(abs(doubles - 103.5)) < 1e-9)
  call check(clclose(cp, handle) == 0)

  ! An empty name stands for the linked kernels.
  handle = clopen(cp, C_NULL_CHAR, CLLD_NOW)
  kernel = clsym(cp, handle, "reverse" // C_NULL_CHAR, CLLD_NOW)
  call c_f_pointer(a, integers, [2])
  integers = [1, 2]
  event = clmsync(cp, 0, a, CL_MEM_DEVICE + CL_EVENT_WAIT)
  call check(clarg_set_global(cp, kernel, 0, a) == 0)
  call check(clarg_set_local(cp, kernel, 1, 8_C_SIZE_T) == 0)
  range = clndrange_init1d(0, 2, 2)
  event = clfork(cp, 0, kernel, C_LOC(range), CL_EVENT_WAIT)
  event = clmsync(cp, 0, a, CL_MEM_HOST + CL_EVENT_WAIT)
  call check(integers(1) == 2)
  call check(.not. c_associated(clmdetach(a)))
  call check(clfree(a) == 0)
  print "(a)", "passed"

contains

  subroutine check(holds)
    logical, intent(in) :: holds
    integer, save :: number = 0
    number = number + 1
    if (.not. holds) then
      print *, "failed check", number
      error stop
    end if
  end subroutine
end program
