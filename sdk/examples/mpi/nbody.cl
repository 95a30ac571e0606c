/* One time step for the bodies from `first` on, under the gravity of all n. A position's w is the
 * body's mass. `moved` and `velocity` hold only this share. */
__kernel void nbody_share(float dt, float softening, int n, int first,
                          __global const float4* position, __global float4* moved,
                          __global float4* velocity)
{
    size_t body = get_global_id(0);
    float4 own = position[first + body];
    float4 acceleration = (float4)(0.0f);

    for (int i = 0; i < n; i++) {
        float4 d = position[i] - own;
        float inverse = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
        acceleration += d * (position[i].w * inverse * inverse * inverse);
    }

    acceleration.w = 0.0f;
    float4 v = velocity[body] + dt * acceleration;
    velocity[body] = v;
    moved[body] = own + dt * v;
}
