// Copies a 2-D block between any two layouts. U is the unsigned integer of the elements' size.

template <class U>
struct block_copy {
  static constexpr int64_t size = sizeof(U);
  static constexpr int side = granule_lanes<U>;
  static constexpr int width = lanes<U>;

  static void run(block to, block from, int64_t rows, int64_t cols, bool stream) {
    if (to.col_stride != 1) return scalars(to, from, 0, rows, 0, cols);
    if (from.row_stride == 0 && to.row_stride == cols) {
      if (from.col_stride == 0 && rows * cols >= width) return fill_rows(to, from, 1, rows * cols);
      if (cols <= side && rows < 8 * width) return repeat_granule(to, from, rows, cols);
    }
    if (from.row_stride == 0 && to.row_stride == cols && rows >= 2 * width && cols < 2 * width)
      return repeat_row(to, from, rows, cols);
    if (from.col_stride == 1) return whole_rows(to, from, rows, cols, stream);
    if (from.col_stride == 0 && cols >= width) return fill_rows(to, from, rows, cols);
    if (cols == 2 && to.row_stride == 2 && from.row_stride == 1 && rows >= width)
      return interleave(to, from, rows);
    if (rows == 2 && from.row_stride == 1 && from.col_stride == 2 && cols >= width)
      return deinterleave(to, from, cols);
    if (from.col_stride == 0 && to.row_stride == cols) return fill_short_rows(to, from, rows, cols);
    if (from.row_stride == 1 && from.col_stride > 0) return transpose(to, from, rows, cols);
    scalars(to, from, 0, rows, 0, cols);
  }

  STRIDA_INLINE static std::byte* at(const block& array, int64_t row, int64_t col) {
    return array.data + (row * array.row_stride + col * array.col_stride) * size;
  }

  [[gnu::noinline]] static void scalars(block to, block from, int64_t first_row, int64_t rows,
                                        int64_t first_col, int64_t cols) {
    if (cols - first_col < 8 && rows - first_row > cols - first_col) {
      return scalars({to.data, to.col_stride, to.row_stride},
                     {from.data, from.col_stride, from.row_stride}, first_col, cols, first_row,
                     rows);
    }
    for (int64_t row = first_row; row < rows; ++row) {
      for (int64_t col = first_col; col < cols; ++col) {
        store_bits(at(to, row, col), load_bits<U>(at(from, row, col)));
      }
    }
  }

  static void whole_rows(block to, block from, int64_t rows, int64_t cols, bool stream) {
    if (to.row_stride == cols && from.row_stride == cols) {
      cols *= std::exchange(rows, 1);
    }
    int64_t row = 0;
    if (cols < side && to.row_stride == cols && from.row_stride >= cols && !from.busy_gaps) {
      // Each granule spills into the next row, which is written after it.
      for (; (rows - row) * cols >= side; ++row) {
        store_bits(at(to, row, 0), load_bits<granule<U>>(at(from, row, 0)));
      }
    }
    if (const int64_t bytes = cols * size; bytes > 0 && bytes < granule_bytes) {
      for (; row < rows; ++row) copy_short<granule_bytes>(at(to, row, 0), at(from, row, 0), bytes);
    }
    for (int64_t i = row; stream && i < rows; ++i) {
      fetch_partial_lines(at(to, i, 0), cols * size, whole_lines(at(to, i, 0), cols * size));
    }
    for (; row < rows; ++row) {
      std::byte* const target = at(to, row, 0);
      const std::byte* const origin = at(from, row, 0);
      const int64_t bytes = cols * size;
      const line_range lines = stream ? whole_lines(target, bytes) : line_range{bytes, bytes};
      for (int64_t offset = lines.begin; offset < lines.end; offset += vector_bytes) {
        stream_bits(target + offset, load_bits<wide<U>>(origin + offset));
      }
      copy_bytes(target, origin, lines.begin);
      copy_bytes(target + lines.end, origin + lines.end, bytes - lines.end);
    }
  }

  STRIDA_INLINE static void copy_bytes(std::byte* to, const std::byte* from, int64_t bytes) {
    if (bytes >= 2 * vector_bytes) {
      std::memmove(to, from, to_unsigned(bytes));
    } else if (bytes > 0) {
      copy_short<2 * vector_bytes>(to, from, bytes);
    }
  }

  static void fill_rows(block to, block from, int64_t rows, int64_t cols) {
    for (int64_t row = 0; row < rows; ++row) {
      const auto value = splat<wide<U>>(load_bits<U>(at(from, row, 0)));
      std::byte* const target = at(to, row, 0);
      for (int64_t col = 0; col + width < cols; col += width)
        store_bits(target + col * size, value);
      store_bits(target + (cols - width) * size, value);
    }
  }

  /// Two columns, which may be the same one, become pairs such as a grid's (x, y).
  static void interleave(block to, block from, int64_t rows) {
    for (int64_t next = 0; next < rows; next += width) {
      const int64_t row = std::min(next, rows - width);
      const auto a = load_bits<wide<U>>(at(from, row, 0)), b = load_bits<wide<U>>(at(from, row, 1));
      store_bits(at(to, row, 0), shuffle<across_granules<zip<0>>>(a, b));
      store_bits(at(to, row, 0) + vector_bytes, shuffle<across_granules<zip<1>>>(a, b));
    }
  }

  static void deinterleave(block to, block from, int64_t cols) {
    for (int64_t next = 0; next < cols; next += width) {
      const int64_t col = std::min(next, cols - width);
      const auto a = load_bits<wide<U>>(at(from, 0, col));
      const auto b = load_bits<wide<U>>(at(from, 0, col) + vector_bytes);
      store_bits(at(to, 0, col), shuffle<across_granules<unzip<0>>>(a, b));
      store_bits(at(to, 1, col), shuffle<across_granules<unzip<1>>>(a, b));
    }
  }

  /// Each vector spills into the next rows, which are written after it.
  static void fill_short_rows(block to, block from, int64_t rows, int64_t cols) {
    int64_t row = 0;
    for (const int64_t end = rows - ceil_div(width, cols) + 1; row < end; ++row) {
      const U value = load_bits<U>(at(from, row, 0));
      cols <= side ? store_bits(at(to, row, 0), splat<granule<U>>(value))
                   : store_bits(at(to, row, 0), splat<wide<U>>(value));
    }
    scalars(to, from, row, rows, 0, cols);
  }

  /// A row of at most a granule, a few times over. Each store spills into the next rows.
  static void repeat_granule(block to, block from, int64_t rows, int64_t cols) {
    granule<U> value{};
    STRIDA_UNROLL
    for (int col = 0; col < side; ++col)
      value[col] = load_bits<U>(at(from, 0, std::min<int64_t>(col, cols - 1)));
    std::byte* next = to.data;
    std::byte* const end = to.data + rows * cols * size;
    for (; end - next >= granule_bytes; next += cols * size) store_bits(next, value);
    for (; next < end; next += cols * size) copy_short<granule_bytes>(next, &value, cols * size);
  }

  /// One short row, over and over. `width` rows are a whole number of vectors.
  static void repeat_row(block to, block from, int64_t rows, int64_t cols) {
    scalars(to, from, 0, width, 0, cols);
    const int64_t whole = rows / width * width;
    for (int64_t col = 0; col < cols; ++col) {
      const auto value = load_bits<wide<U>>(to.data + col * vector_bytes);
      for (int64_t row = width; row < whole; row += width)
        store_bits(at(to, row, 0) + col * vector_bytes, value);
    }
    scalars(to, from, whole, rows, 0, cols);
  }

  // `from` is contiguous along the rows and `to` along the columns. The last step along each axis
  // overlaps the one before, so only a block narrower than a granule has a scalar remainder.
  static void transpose(block to, block from, int64_t rows, int64_t cols) {
    to.col_stride = from.row_stride = 1;
    if (rows >= 64 && cols >= 64 && from.col_stride >= 8 * to.row_stride) {
      // Distant columns may share a cache set, so each is read to its end before the next.
      for (int64_t col = 0; col < cols; col += side) {
        for (int64_t row = 0; row < rows; row += width) {
          scatter_granules(to, from, std::min(row, rows - width), std::min(col, cols - side), side);
        }
      }
    } else if (rows >= width && cols >= side && (cols < width || cols <= rows)) {
      for (int64_t row = 0; row < rows; row += width) {
        for (int64_t col = 0; col < cols; col += side) {
          scatter_granules(to, from, std::min(row, rows - width), std::min(col, cols - side), side);
        }
      }
    } else if (rows >= side && cols >= width) {
      for (int64_t row = 0; row < rows; row += side) {
        for (int64_t col = 0; col < cols; col += width) {
          gather_granules(to, from, std::min(row, rows - side), std::min(col, cols - width), side);
        }
      }
    } else if (rows < side && from.col_stride >= rows) {
      // A granule read from one column runs on towards the next ones, so it stays inside `from`.
      int64_t col = 0;
      for (; (cols - col - width + 1) * rows >= side; col += width) {
        gather_granules(to, from, 0, col, rows);
      }
      scalars(to, from, 0, rows, col, cols);
    } else if (cols < side && to.row_stride == cols) {
      int64_t row = 0;
      for (; (rows - row - width + 1) * cols >= side; row += width) {
        scatter_granules(to, from, row, 0, cols);
      }
      scalars(to, from, row, rows, 0, cols);
    } else {
      scalars(to, from, 0, rows, 0, cols);
    }
  }

  /// Reads a granule from each of `width` columns, and writes a vector to each of `rows` rows.
  STRIDA_INLINE static void gather_granules(const block& to, const block& from, int64_t row,
                                            int64_t col, int64_t rows) {
    wide<U> lines[side];
    const std::byte* const origin = at(from, row, col);
    STRIDA_UNROLL
    for (int i = 0; i < side; ++i) {
      granule<U> parts[granules];
      STRIDA_UNROLL
      for (int part = 0; part < granules; ++part) {
        parts[part] = load_bits<granule<U>>(origin + (part * side + i) * from.col_stride * size);
      }
      lines[i] = join_granules<U>(parts);
    }
    transpose_granules(lines);
    STRIDA_UNROLL
    for (int i = 0; i < side; ++i) {
      if (i < rows) store_bits(at(to, row + i, col), lines[i]);
    }
  }

  /// Reads a vector from each of `cols` columns, and writes a granule to each of `width` rows, in
  /// ascending order.
  STRIDA_INLINE static void scatter_granules(const block& to, const block& from, int64_t row,
                                             int64_t col, int64_t cols) {
    wide<U> lines[side];
    STRIDA_UNROLL
    for (int i = 0; i < side; ++i) {
      lines[i] = i < cols ? load_bits<wide<U>>(at(from, row, col + i)) : wide<U>{};
    }
    transpose_granules(lines);
    std::byte* const target = at(to, row, col);
    STRIDA_UNROLL
    for (int part = 0; part < granules; ++part) {
      STRIDA_UNROLL
      for (int i = 0; i < side; ++i) {
        store_bits(target + (part * side + i) * to.row_stride * size, granule_at(lines[i], part));
      }
    }
  }
};
