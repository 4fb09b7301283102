// Copies and fills of pitched memory. Widths are in elements, and pitches in bytes. A row is one of `height` in a
// layer.
struct Pitches {
  size_t row, layer;
};

__device__ size_t RowStart(Pitches pitches, size_t row, size_t height) {
  return row / height * pitches.layer + row % height * pitches.row;
}

template <typename T>
__global__ void copy(char* to, Pitches to_pitches, const char* from, Pitches from_pitches, size_t width, size_t height,
                     size_t rows) {
  for (size_t row = blockIdx.y; row < rows; row += gridDim.y) {
    T* target = reinterpret_cast<T*>(to + RowStart(to_pitches, row, height));
    const T* source = reinterpret_cast<const T*>(from + RowStart(from_pitches, row, height));
    for (size_t x = blockIdx.x * blockDim.x + threadIdx.x; x < width; x += gridDim.x * blockDim.x)
      target[x] = source[x];
  }
}

template <typename T>
__global__ void fill(char* to, Pitches pitches, unsigned value, size_t width, size_t height, size_t rows) {
  for (size_t row = blockIdx.y; row < rows; row += gridDim.y) {
    T* target = reinterpret_cast<T*>(to + RowStart(pitches, row, height));
    for (size_t x = blockIdx.x * blockDim.x + threadIdx.x; x < width; x += gridDim.x * blockDim.x) target[x] = T(value);
  }
}
