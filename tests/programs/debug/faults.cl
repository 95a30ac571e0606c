#define KERNEL(name) kernel void name(global int *out, global const int *in, local int *shared, int one)
#define ID (int)get_global_id(0)
#define LOCAL_ID (int)get_local_id(0)
#define LAST (ID == 63)

typedef struct { global const int *data; int length; } View;
constant int primes[4] = { 2, 3, 5, 7 };

int element(View view, int index) {
  return view.data[index];
}

KERNEL(past_the_end) {
  out[ID + one] = 1;
}
KERNEL(before_the_start) {
  out[ID] = in[ID - one];
}
KERNEL(far_away) {
  out[LAST * 0x7000000 * one] = 0;
}
KERNEL(local_array) {
  local int tile[16], neighbour[16];
  neighbour[LOCAL_ID] = 1;
  tile[LOCAL_ID + LAST] = 5;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = neighbour[LOCAL_ID];
}
KERNEL(local_argument) {
  shared[LOCAL_ID + LAST] = 1;
}
KERNEL(private_array) {
  int window[4];
  for (int i = 0; i < 4 + LAST * one; i++) window[i] = 1;
  out[ID] = window[one];
}
KERNEL(constant_index) {
  int window[4] = { 1, 1, 1, 1 };
  if (LAST) *(window + 4) = 9;
  out[ID] = window[3];
}
KERNEL(constant_array) {
  out[ID] = primes[3 + LAST];
}
KERNEL(through_a_struct) {
  View view = { in, 64 };
  out[ID] = element(view, ID + one) > 0;
}
KERNEL(through_a_table) {
  global const int *sources[2] = { out, in };
  out[ID] = sources[one][ID + one] > 0;
}
KERNEL(through_an_integer) {
  out[ID] = *(global int *)((size_t)in + 4 * (ID + one)) > 0;
}
KERNEL(either_buffer) {
  global const int *next = one ? in : out;
  for (int i = 0; i <= ID; i++) next++;
  out[ID] = *next > 0;
}
KERNEL(vector) {
  vstore4((int4)1, 0, out + min(ID, 60) + LAST);
}
KERNEL(atomic) {
  atomic_inc(out + ID + one);
}
KERNEL(struct_copy) {
  typedef struct { int words[8]; } Block;
  if (LAST) ((global Block *)out)[8 * one] = *(global const Block *)in;
}
KERNEL(async_copy) {
  event_t event = async_work_group_copy(shared, in + get_group_id(0) * 16 + one, 16, 0);
  wait_group_events(1, &event);
}
KERNEL(null) {
  global int *maybe = LAST ? 0 : out;
  *maybe = 1;
}
KERNEL(early_return) {
  if (ID >= 60) return;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = 1;
}
KERNEL(two_barriers) {
  if (ID < 56) {
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID] = 1;
  } else {
    barrier(CLK_LOCAL_MEM_FENCE);
    out[ID * one] = 2;
  }
}
KERNEL(uneven_loop) {
  for (int i = 0; i < one + LAST; i++) barrier(CLK_LOCAL_MEM_FENCE);
  out[ID] = 1;
}

// Pointers may wander outside an object, and end just past it, as long as nothing is touched there.
KERNEL(sound) {
  global const int *from_one = in - 1, *ends[2] = { out + 64, in + 64 };
  int window[3];
  for (int i = 0; i < 3; i++) window[(i + one) % 3] = ID + i < 64 ? from_one[ID + i + 1] : 0;
  shared[LOCAL_ID] = window[one];
  for (int step = 8; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (LOCAL_ID < step) shared[LOCAL_ID] += shared[LOCAL_ID + step];
  }
  if (LOCAL_ID == 0) out[ID] = shared[0] + vload3(0, in + 61).z - ends[one][-1];
}

KERNEL(crash) {
  *(global int *)(size_t)(8 * one) = 1;
}
