/* One time step of n bodies under gravity. A position's w is the body's mass. Each work-group
 * copies the bodies to local memory a tile at a time. */
__kernel void nbody_step(float dt, float softening, __global const float4* position,
                         __global float4* next_position, __global float4* velocity,
                         __local float4* tile)
{
    uint body = get_global_id(0), lane = get_local_id(0);
    uint n = get_global_size(0), tile_size = get_local_size(0);
    float4 own = position[body];
    float4 acceleration = (float4)(0.0f);

    for (uint first = 0; first < n; first += tile_size) {
        tile[lane] = position[first + lane];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < tile_size; i++) {
            float4 d = tile[i] - own;
            float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
            acceleration += d * (tile[i].w * inverse * inverse * inverse);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    acceleration.w = 0.0f;
    float4 v = velocity[body] + dt * acceleration;
    velocity[body] = v;
    next_position[body] = own + dt * v;
}
