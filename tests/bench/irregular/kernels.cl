// The kernels of kernels.cu, for OpenCL.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void register_tiles(int n, global const float* a, global const float* b, global float* result) {
  local float left[16][128], right[16][128];
  const int t = get_local_id(0), row = t / 16 * 8, column = t % 16 * 8;
  a += get_group_id(1) * 128 * n;
  b += get_group_id(0) * 128;
  float sums[8][8] = {{0}};
  for (int start = 0; start < n; start += 16) {
    for (int i = t; i < 16 * 128; i += 256) {
      left[i % 16][i / 16] = a[i / 16 * n + start + i % 16];
      right[i / 128][i % 128] = b[(start + i / 128) * n + i % 128];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < 16; ++k) {
#pragma unroll
      for (int y = 0; y < 8; ++y) {
#pragma unroll
        for (int x = 0; x < 8; ++x) sums[y][x] += left[k][row + y] * right[k][column + x];
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  result += (get_group_id(1) * 128 + row) * n + get_group_id(0) * 128 + column;
#pragma unroll
  for (int y = 0; y < 8; ++y) {
#pragma unroll
    for (int x = 0; x < 8; ++x) result[y * n + x] = sums[y][x];
  }
}

uint reverse_bits(uint x) {
  x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
  x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
  x = (x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f);
  return as_uint(as_uchar4(x).wzyx);
}

kernel void fft(global const float* twiddles, global const float* signal, global float* result) {
  local float re[512], im[512];
  const int t = get_local_id(0), first = get_group_id(0) * 512;
  for (int i = t; i < 512; i += 256) {
    const int from = first + (reverse_bits(i) >> 23);
    re[i] = signal[2 * from];
    im[i] = signal[2 * from + 1];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int span = 1; span < 512; span *= 2) {
    const int k = t & (span - 1), low = 2 * (t - k) + k, high = low + span;
    const float c = twiddles[2 * k * (256 / span)], s = twiddles[2 * k * (256 / span) + 1];
    const float x = re[high] * c - im[high] * s, y = re[high] * s + im[high] * c;
    re[high] = re[low] - x;
    im[high] = im[low] - y;
    re[low] += x;
    im[low] += y;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = t; i < 512; i += 256) {
    result[2 * (first + i)] = re[i];
    result[2 * (first + i) + 1] = im[i];
  }
}

kernel void wavefront(global const int* first, global const int* second, global int* result) {
  local int table[65][66], across[64];
  const int t = get_local_id(0), y = t + 1, letter = first[get_group_id(0) * 64 + t];
  across[t] = second[get_group_id(0) * 64 + t];
  table[0][y] = table[y][0] = y;
  if (t == 0) table[0][0] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int diagonal = 0; diagonal < 127; ++diagonal) {
    const int x = diagonal - t + 1;
    if (x >= 1 && x <= 64) {
      table[y][x] = min(table[y - 1][x - 1] + (letter != across[x - 1]), min(table[y - 1][x], table[y][x - 1]) + 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (t == 0) result[get_group_id(0)] = table[64][64];
}

kernel void degrees(int edges, global const int* from, global const int* to, global const int* weights, global int* result) {
  const int i = get_global_id(0);
  if (i >= edges) return;
  atomic_add(&result[from[i]], weights[i]);
  atomic_add(&result[to[i]], weights[i]);
}

kernel void binary_search(int n, int size, global const float* sorted, global const float* keys, global int* result) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const float key = keys[i];
  int low = 0, high = size;
  while (low < high) {
    const int middle = (low + high) / 2;
    if (sorted[middle] < key) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  result[i] = low;
}

kernel void blend_bytes(int n, global const uchar* over, global const uchar* under, global const uchar* opacity, global const uchar* curve, global uchar* result) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const int alpha = opacity[i];
  for (int channel = 3 * i; channel < 3 * i + 3; ++channel) {
    result[channel] = curve[(over[channel] * alpha + under[channel] * (255 - alpha) + 127) / 255];
  }
}

kernel void insertion_sort(int n, int window, global const float* samples, global float* result) {
  const int i = get_global_id(0);
  if (i >= n) return;
  float sorted[32];
  for (int count = 0; count < window; ++count) {
    const float next = samples[i + count];
    int place = count;
    for (; place > 0 && sorted[place - 1] > next; --place) sorted[place] = sorted[place - 1];
    sorted[place] = next;
  }
  result[i] = sorted[window / 2];
}

kernel void packed_halves(int pairs, int terms, global const half* coefficients, global const half* values, global half* result) {
  const int i = get_global_id(0);
  if (i >= pairs) return;
  const half2 x = ((global const half2*)values)[i];
  half2 sum = 0;
  for (int k = 0; k < terms; ++k) sum = fma(sum, x, (half2)(coefficients[k]));
  ((global half2*)result)[i] = sum;
}

kernel void oscillators(int steps, global const float* phases, global float* result) {
  local float sines[256], cosines[256];
  const int t = get_local_id(0), before = (t + 255) % 256, after = (t + 1) % 256;
  float phase = phases[get_group_id(0) * 256 + t];
  for (int step = 0; step < steps; ++step) {
    const float s = sin(phase), c = cos(phase);
    sines[t] = s;
    cosines[t] = c;
    barrier(CLK_LOCAL_MEM_FENCE);
    phase += 0.1f + 0.05f * (c * (sines[before] + sines[after]) - s * (cosines[before] + cosines[after]));
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  result[get_group_id(0) * 256 + t] = phase;
}

kernel void chords(int n, int count, global const float* spheres, global const float* rays, global float* result) {
  const int i = get_global_id(0);
  if (i >= n) return;
  const float x = rays[2 * i], y = rays[2 * i + 1];
  float sum = 0;
  for (int k = 0; k < count; ++k) {
    const float dx = x - spheres[3 * k], dy = y - spheres[3 * k + 1];
    const float inside = spheres[3 * k + 2] * spheres[3 * k + 2] - dx * dx - dy * dy;
    if (inside > 0) sum += 2 * sqrt(inside);
  }
  result[i] = sum;
}
