kernel void activation(global float* out, global const float* in, float gamma)
{
    size_t i = get_global_id(0);
    float x = in[i];
    float gelu = 0.5f * x * (1.0f + tanh(0.7978846f * (x + 0.044715f * x * x * x)));
    out[i] = pow(fabs(gelu) + 1.0f, gamma);
}
