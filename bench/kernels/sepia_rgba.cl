kernel void sepia_rgba(global uchar4* out, global const uchar4* in)
{
    size_t i = get_global_id(0);
    float4 pixel = convert_float4(in[i]);
    float4 toned = (float4)(dot(pixel.xyz, (float3)(0.393f, 0.769f, 0.189f)),
                            dot(pixel.xyz, (float3)(0.349f, 0.686f, 0.168f)),
                            dot(pixel.xyz, (float3)(0.272f, 0.534f, 0.131f)), pixel.w);
    out[i] = convert_uchar4_sat(toned);
}
