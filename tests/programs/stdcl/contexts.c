/* The default contexts of a machine with only CPUs, their fields, and contexts made by hand. */
#include <stdcl.h>
#include "check.h"

static size_t device_size(cl_device_info what)
{
    size_t value = 0;
    clGetDeviceInfo(stdcpu->dev[0], what, sizeof value, &value, NULL);
    return value;
}

int main(void)
{
    CLCONTEXT *first = stdcpu, *own;
    struct clstat_info stat;
    struct cldev_info info[8];
    cl_platform_id platform;
    cl_context context;
    cl_context_properties extra[3] = {CL_CONTEXT_PLATFORM, 0, 0};
    char name[256], report[4096] = "";
    FILE* file = tmpfile();
    int* data;

    stdcl_init();
    init_stdcl();
    CHECK(stdcpu == first && stdcpu && stddev && !stdgpu && !stdacc && !stdrpu && !stdnpu);
    CHECK(stddev->context_id == 1 && stdcpu->context_id == 2 && stdcpu->devtyp == CL_DEVICE_TYPE_CPU);
    CHECK(clgetndev(stdcpu) == 1 && stdcpu->ndev == 1 && stdcpu->nctx == 1 && clgetndev(stdgpu) == 0);

    /* The program's own OpenCL calls see the library's handles. */
    CHECK(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    CHECK(!strcmp(name, stdcpu->platform_name) && *stdcpu->platform_vendor);
    CHECK(!strncmp(stdcpu->platform_version, "OpenCL ", 7) && strstr(stdcpu->platform_profile, "PROFILE"));
    CHECK(strstr(stdcpu->platform_extensions, "cl_khr_icd"));
    clGetCommandQueueInfo(stdcpu->cmdq[0], CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    CHECK(context == stdcpu->devctx[0] && context == stdcpu->xxxctx[stdcpu->devctxi[0]]);

    CHECK(clstat(NULL, &stat) == -1 && clgetdevinfo(NULL, info) == -1);
    CHECK(clsopen(stdcpu, "__kernel void a() {} __kernel void b() {}", 0));
    CHECK(clstat(stdcpu, &stat) == 0 && stat.ndev == 1 && stat.nprg == 1 && stat.nkrn == 2);
    CHECK(stat.impid == (strcmp(name, "coprthr") ? 0u : 3u));

    CHECK(clgetdevinfo(stdcpu, info) == 0);
    clGetDeviceInfo(stdcpu->dev[0], CL_DEVICE_NAME, sizeof name, name, NULL);
    CHECK(!strcmp(info->dev_name, name) && (info->dev_type & CL_DEVICE_TYPE_CPU));
#define SAME(member, query) CHECK(info->dev_##member == device_size(CL_DEVICE_##query))
    SAME(vendor_id, VENDOR_ID);
    SAME(max_core, MAX_COMPUTE_UNITS);
    SAME(max_wi_dim, MAX_WORK_ITEM_DIMENSIONS);
    SAME(max_wg_sz, MAX_WORK_GROUP_SIZE);
    SAME(pref_vec_char, PREFERRED_VECTOR_WIDTH_CHAR);
    SAME(pref_vec_short, PREFERRED_VECTOR_WIDTH_SHORT);
    SAME(pref_vec_int, PREFERRED_VECTOR_WIDTH_INT);
    SAME(pref_vec_long, PREFERRED_VECTOR_WIDTH_LONG);
    SAME(pref_vec_float, PREFERRED_VECTOR_WIDTH_FLOAT);
    SAME(pref_vec_double, PREFERRED_VECTOR_WIDTH_DOUBLE);
    SAME(max_freq, MAX_CLOCK_FREQUENCY);
    SAME(addr_bits, ADDRESS_BITS);
    SAME(global_mem_sz, GLOBAL_MEM_SIZE);
    SAME(max_mem_alloc_sz, MAX_MEM_ALLOC_SIZE);
    SAME(local_mem_sz, LOCAL_MEM_SIZE);
    SAME(img_sup, IMAGE_SUPPORT);
    SAME(max_img_args_r, MAX_READ_IMAGE_ARGS);
    SAME(max_img_args_w, MAX_WRITE_IMAGE_ARGS);
    SAME(img2d_max_width, IMAGE2D_MAX_WIDTH);
    SAME(img2d_max_height, IMAGE2D_MAX_HEIGHT);
    SAME(img3d_max_width, IMAGE3D_MAX_WIDTH);
    SAME(img3d_max_height, IMAGE3D_MAX_HEIGHT);
    SAME(img3d_max_depth, IMAGE3D_MAX_DEPTH);
    SAME(max_samplers, MAX_SAMPLERS);
    SAME(max_param_sz, MAX_PARAMETER_SIZE);
    SAME(mem_base_addr_align, MEM_BASE_ADDR_ALIGN);
    CHECK(info->dev_max_wi_sz[2] > 0 && info->dev_max_wi_sz[3] == 0);
    CHECK(info->dev_max_wi_sz_is_symmetric == (info->dev_max_wi_sz[0] == info->dev_max_wi_sz[2]));
    CHECK(*info->dev_vendor && !strncmp(info->dev_version, "OpenCL ", 7) && *info->dev_drv_version);

    clfreport_devinfo(file, 1, info);
    rewind(file);
    CHECK(fread(report, 1, sizeof report - 1, file) > 0 && !strncmp(report, "device 0: ", 10));
    CHECK(strstr(report, "\nCL_DEVICE_TYPE=CPU") && strstr(report, "\nCL_DEVICE_NAME=") && strstr(report, name));

    CHECK(!clcontext_create(NULL, CL_DEVICE_TYPE_GPU, 0, NULL, 0));
    extra[1] = (cl_context_properties)platform;
    own = clcontext_create("no such platform", CL_DEVICE_TYPE_CPU, 1, extra, 0);
    CHECK(own && clgetndev(own) == 1);
    data = (int*)clmalloc(own, 64, 0);
    CHECK(clmsync(own, 0, data, CL_MEM_DEVICE | CL_EVENT_NOWAIT));
    CHECK(clcontext_destroy(own) == 0 && clfree(data) == 0);
    return PASSED();
}
