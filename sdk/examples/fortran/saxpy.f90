! y = a x + y on an OpenCL device, from Fortran.
!
!   gfortran saxpy.f90 -I$(pkg-config --variable=includedir stdcl) $(pkg-config --libs stdcl) -o saxpy
!
! Run it in the folder that holds saxpy.cl.
program saxpy
  use stdcl
  implicit none

  integer(C_INT), parameter :: n = 65536
  type(C_PTR) :: cp, handle, kernel, x_memory, y_memory, event
  type(clndrange_struct), target :: range
  real(C_FLOAT), pointer :: x(:), y(:)
  integer(C_INT) :: status, i, right

  call stdcl_init() ! needed on Windows only
  cp = stdgpu
  if (.not. c_associated(cp)) cp = stddev
  if (.not. c_associated(cp)) error stop "no OpenCL device was found"

  handle = clopen(cp, "saxpy.cl" // C_NULL_CHAR, CLLD_NOW)
  kernel = clsym(cp, handle, "saxpy" // C_NULL_CHAR, CLLD_NOW)
  if (.not. c_associated(kernel)) error stop "the kernel did not load"

  x_memory = clmalloc(cp, n * c_sizeof(0.0_C_FLOAT), 0)
  y_memory = clmalloc(cp, n * c_sizeof(0.0_C_FLOAT), 0)
  call c_f_pointer(x_memory, x, [n])
  call c_f_pointer(y_memory, y, [n])
  do i = 1, n
    x(i) = real(i)
  end do
  y = 1.0

  range = clndrange_init1d(0, n, 64)
  event = clmsync(cp, 0, x_memory, CL_MEM_DEVICE + CL_EVENT_NOWAIT)
  event = clmsync(cp, 0, y_memory, CL_MEM_DEVICE + CL_EVENT_NOWAIT)
  status = clarg_set(cp, kernel, 0, 2.0_C_FLOAT)
  status = clarg_set_global(cp, kernel, 1, x_memory)
  status = clarg_set_global(cp, kernel, 2, y_memory)
  event = clfork(cp, 0, kernel, c_loc(range), CL_EVENT_NOWAIT)
  event = clmsync(cp, 0, y_memory, CL_MEM_HOST + CL_EVENT_NOWAIT)
  event = clwait(cp, 0, CL_ALL_EVENT)

  right = count(abs(y - (2.0 * x + 1.0)) < 0.5)
  print "(i0, a, i0, a)", right, " of ", n, " results are right."
  status = clfree(x_memory)
  status = clfree(y_memory)
  status = clclose(cp, handle)
  if (right /= n) error stop
end program
