typedef struct { int low, high; } Range;

int clamped(int value, Range range) {
  int least = max(value, range.low);
  return min(least, range.high);
}

kernel void lines(global int *out, global const int *in, local int *shared, int one) {
  local int tile[16];
  int id = get_global_id(0);
  float half_id = 0.5f * id;
  int4 corner = (int4)(id, 2, 3, 4);
  tile[get_local_id(0)] = in[id];
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = 0;
  for (int i = 0; i < 3; i++)
    sum += tile[i];
  Range range = { 0, one };
  int result = clamped(sum, range);
  out[id] = result;
}
