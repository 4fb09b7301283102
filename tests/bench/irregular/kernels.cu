// Kernels of the kinds that a compiler finds hard, written as for a GPU. jobs.py gives their launch shapes.
#include <cuda_fp16.h>

// A block makes 128 x 128 results, and each of its 256 threads keeps 8 x 8 of them in registers.
__global__ void register_tiles(int n, const float* a, const float* b, float* result) {
  __shared__ float left[16][128], right[16][128];
  const int t = threadIdx.x, row = t / 16 * 8, column = t % 16 * 8;
  a += blockIdx.y * 128 * n;
  b += blockIdx.x * 128;
  float sums[8][8] = {};
  for (int start = 0; start < n; start += 16) {
    for (int i = t; i < 16 * 128; i += 256) {
      left[i % 16][i / 16] = a[i / 16 * n + start + i % 16];
      right[i / 128][i % 128] = b[(start + i / 128) * n + i % 128];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k) {
#pragma unroll
      for (int y = 0; y < 8; ++y) {
#pragma unroll
        for (int x = 0; x < 8; ++x) sums[y][x] += left[k][row + y] * right[k][column + x];
      }
    }
    __syncthreads();
  }
  result += (blockIdx.y * 128 + row) * n + blockIdx.x * 128 + column;
#pragma unroll
  for (int y = 0; y < 8; ++y) {
#pragma unroll
    for (int x = 0; x < 8; ++x) result[y * n + x] = sums[y][x];
  }
}

// A block of 256 threads transforms 512 complex points in place, by radix 2.
__global__ void fft(const float* twiddles, const float* signal, float* result) {
  __shared__ float re[512], im[512];
  const int t = threadIdx.x, first = blockIdx.x * 512;
  for (int i = t; i < 512; i += 256) {
    const int from = first + (__brev(i) >> 23);
    re[i] = signal[2 * from];
    im[i] = signal[2 * from + 1];
  }
  __syncthreads();
  for (int span = 1; span < 512; span *= 2) {
    const int k = t & (span - 1), low = 2 * (t - k) + k, high = low + span;
    const float c = twiddles[2 * k * (256 / span)], s = twiddles[2 * k * (256 / span) + 1];
    const float x = re[high] * c - im[high] * s, y = re[high] * s + im[high] * c;
    re[high] = re[low] - x;
    im[high] = im[low] - y;
    re[low] += x;
    im[low] += y;
    __syncthreads();
  }
  for (int i = t; i < 512; i += 256) {
    result[2 * (first + i)] = re[i];
    result[2 * (first + i) + 1] = im[i];
  }
}

// A block finds the edit distance of two words of 64 letters, one antidiagonal at a time. A thread has a row.
__global__ void wavefront(const int* first, const int* second, int* result) {
  __shared__ int table[65][66], across[64];
  const int t = threadIdx.x, y = t + 1, letter = first[blockIdx.x * 64 + t];
  across[t] = second[blockIdx.x * 64 + t];
  table[0][y] = table[y][0] = y;
  if (t == 0) table[0][0] = 0;
  __syncthreads();
  for (int diagonal = 0; diagonal < 127; ++diagonal) {
    const int x = diagonal - t + 1;
    if (x >= 1 && x <= 64) {
      table[y][x] = min(table[y - 1][x - 1] + (letter != across[x - 1]), min(table[y - 1][x], table[y][x - 1]) + 1);
    }
    __syncthreads();
  }
  if (t == 0) result[blockIdx.x] = table[64][64];
}

// Sums the weights of a graph's edges at both their ends.
__global__ void degrees(int edges, const int* from, const int* to, const int* weights, int* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= edges) return;
  atomicAdd(&result[from[i]], weights[i]);
  atomicAdd(&result[to[i]], weights[i]);
}

__global__ void binary_search(int n, int size, const float* sorted, const float* keys, int* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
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

// Lays one RGB image over another, and sends each channel through a tone curve.
__global__ void blend_bytes(int n, const unsigned char* over, const unsigned char* under, const unsigned char* opacity,
                            const unsigned char* curve, unsigned char* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const int alpha = opacity[i];
  for (int channel = 3 * i; channel < 3 * i + 3; ++channel) {
    result[channel] = curve[(over[channel] * alpha + under[channel] * (255 - alpha) + 127) / 255];
  }
}

// Each thread takes the median of a window of up to 32 samples.
__global__ void insertion_sort(int n, int window, const float* samples, float* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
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

// Evaluates a polynomial on pairs of halves.
__global__ void packed_halves(int pairs, int terms, const __half* coefficients, const __half* values, __half* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= pairs) return;
  const __half2 x = reinterpret_cast<const __half2*>(values)[i];
  __half2 sum = __float2half2_rn(0);
  for (int k = 0; k < terms; ++k) sum = __hfma2(sum, x, __half2half2(coefficients[k]));
  reinterpret_cast<__half2*>(result)[i] = sum;
}

// A block is a ring of 256 oscillators, each of which pulls on its neighbours' phases.
__global__ void oscillators(int steps, const float* phases, float* result) {
  __shared__ float sines[256], cosines[256];
  const int t = threadIdx.x, before = (t + 255) % 256, after = (t + 1) % 256;
  float phase = phases[blockIdx.x * 256 + t];
  for (int step = 0; step < steps; ++step) {
    const float s = sinf(phase), c = cosf(phase);
    sines[t] = s;
    cosines[t] = c;
    __syncthreads();
    phase += 0.1f + 0.05f * (c * (sines[before] + sines[after]) - s * (cosines[before] + cosines[after]));
    __syncthreads();
  }
  result[blockIdx.x * 256 + t] = phase;
}

// Sums the lengths that a ray along z travels inside spheres. Neighbouring rays hit different ones.
__global__ void chords(int n, int count, const float* spheres, const float* rays, float* result) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float x = rays[2 * i], y = rays[2 * i + 1];
  float sum = 0;
  for (int k = 0; k < count; ++k) {
    const float dx = x - spheres[3 * k], dy = y - spheres[3 * k + 1];
    const float inside = spheres[3 * k + 2] * spheres[3 * k + 2] - dx * dx - dy * dy;
    if (inside > 0) sum += 2 * sqrtf(inside);
  }
  result[i] = sum;
}
