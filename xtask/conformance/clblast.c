/* Uses CLBlast as its own tests do not: batches of complex AXPY, and GEMM with parameters of our
 * choosing. The values are small whole numbers, so every result must be exact. */

#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(array) (sizeof array / sizeof *array)
#define REQUIRE(condition) ((condition) ? (void)0 : (printf("failed: %s\n", #condition), exit(1)))

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static int small(void) { return rand() % 9 - 4; }

static cl_mem upload(void *data, size_t bytes) {
  cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, data, NULL);
  REQUIRE(buffer != NULL);
  return buffer;
}

static void download(cl_mem buffer, void *data, size_t bytes) {
  REQUIRE(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, data, 0, NULL, NULL) == CL_SUCCESS);
}

static void batched_complex_axpy(void) {
  enum { LENGTH = 1001, BATCHES = 7, ROOM = 2 * LENGTH + 3 };
  static float complex x[BATCHES * ROOM], y[BATCHES * ROOM], expected[BATCHES * ROOM];
  cl_float2 alphas[BATCHES];
  size_t x_offsets[BATCHES], y_offsets[BATCHES];
  for (size_t i = 0; i < COUNT(x); i++) {
    x[i] = small() + small() * I;
    expected[i] = y[i] = small() + small() * I;
  }
  for (size_t batch = 0; batch < BATCHES; batch++) {
    alphas[batch] = (cl_float2){{batch + 1.0f, 2.0f - batch}};
    x_offsets[batch] = (BATCHES - 1 - batch) * ROOM;
    y_offsets[batch] = batch * ROOM + 1;
    float complex alpha = alphas[batch].s[0] + alphas[batch].s[1] * I;
    for (size_t i = 0; i < LENGTH; i++) expected[y_offsets[batch] + 2 * i] += alpha * x[x_offsets[batch] + i];
  }
  cl_mem xs = upload(x, sizeof x), ys = upload(y, sizeof y);
  REQUIRE(CLBlastCaxpyBatched(LENGTH, alphas, xs, x_offsets, 1, ys, y_offsets, 2, BATCHES, &queue, NULL) == CLBlastSuccess);
  download(ys, y, sizeof y);
  for (size_t i = 0; i < COUNT(y); i++) REQUIRE(y[i] == expected[i]);
}

static const char *GEMM_NAMES[] = {"GEMMK", "KREG", "KWG", "KWI", "MDIMA", "MDIMC", "MWG",  "NDIMB",
                                   "NDIMC", "NWG",  "SA",  "SB",  "STRM",  "STRN",  "VWM", "VWN"};
static const size_t GEMM_VALUES[][COUNT(GEMM_NAMES)] = {
    {0, 1, 32, 2, 16, 16, 64, 8, 8, 64, 1, 1, 0, 0, 4, 4},
    {0, 1, 16, 8, 8, 32, 32, 16, 4, 16, 1, 0, 1, 1, 1, 1},
    {1, 4, 1, 1, 4, 4, 32, 4, 4, 32, 0, 0, 0, 0, 8, 2},
};

static void overridden_gemm(const size_t *values) {
  enum { M = 131, N = 77, K = 150 };
  static float a[M][K], b[K][N], c[M][N], expected[M][N];
  /* Small products otherwise go to another kernel, which these parameters do not govern. */
  const char *threshold = "XGEMM_MIN_INDIRECT_SIZE";
  REQUIRE(CLBlastOverrideParameters(device, "GemmRoutine", CLBlastPrecisionSingle, 1, &threshold, &(size_t){0}) == CLBlastSuccess);
  REQUIRE(CLBlastOverrideParameters(device, "Xgemm", CLBlastPrecisionSingle, COUNT(GEMM_NAMES), GEMM_NAMES, values) == CLBlastSuccess);
  REQUIRE(CLBlastClearCache() == CLBlastSuccess);
  for (int k = 0; k < K; k++) {
    for (int m = 0; m < M; m++) a[m][k] = small();
    for (int n = 0; n < N; n++) b[k][n] = small();
  }
  for (int m = 0; m < M; m++)
    for (int n = 0; n < N; n++) {
      expected[m][n] = 3 * (c[m][n] = small());
      for (int k = 0; k < K; k++) expected[m][n] += 2 * a[m][k] * b[k][n];
    }
  cl_mem left = upload(a, sizeof a), right = upload(b, sizeof b), result = upload(c, sizeof c);
  REQUIRE(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, M, N, K, 2, left, 0, K, right, 0, N,
                       3, result, 0, N, &queue, NULL) == CLBlastSuccess);
  download(result, c, sizeof c);
  for (int m = 0; m < M; m++)
    for (int n = 0; n < N; n++) REQUIRE(c[m][n] == expected[m][n]);
}

int main(void) {
  cl_platform_id platform;
  REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
  REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL) == CL_SUCCESS);
  REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
  REQUIRE(queue = clCreateCommandQueue(context, device, 0, NULL));
  batched_complex_axpy();
  for (size_t set = 0; set < COUNT(GEMM_VALUES); set++) overridden_gemm(GEMM_VALUES[set]);
  return 0;
}
