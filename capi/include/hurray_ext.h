/* What Hurray's standard C ABI lacks: encoding, tensors, element access, streams, files and error
 * messages. These functions are libhurray's own, and are versioned apart from the standard.
 *
 * The rules at the top of hurray.h apply, and these:
 *  - A `const` handle or array that a function gives out is on loan from the handle that it was
 *    asked of. Any other handle is the caller's, and stays valid whatever else is destroyed.
 *  - A destroy function takes the address of the handle and sets it to null. A null handle is fine.
 *  - A struct that starts with `struct_size` may grow. Zero it and set that member to its sizeof:
 *    `HurrayExtLayout layout = {.struct_size = sizeof layout};`. The other structs never change.
 *  - Zero is the default of every option, and a null `options` means all defaults.
 *  - An array may be null if its count is 0.
 */
#ifndef HURRAY_EXT_H
#define HURRAY_EXT_H

#include <stddef.h>

#include "hurray.h"
#include "hurray_ext_tags.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Goes up when something is added. Nothing is removed. */
#define HURRAY_EXT_VERSION 4

/** The version of the library that is loaded. It serves programs built for that version or less. */
uint32_t hurray_ext_version(void);

/** The library's release, such as "0.1.0". */
const char* hurray_ext_release(void);

/* ---- Errors ---------------------------------------------------------------------------------- */

/** @{ */
/** These stand where a function of hurray.h would give HURRAY_ERR_INTERNAL. INVALID_DATA is a fault
 * in the input that has no code of its own. */
#define HURRAY_ERR_EXT_INVALID_DATA (-100)
#define HURRAY_ERR_EXT_INVALID_ARGUMENT (-101)
#define HURRAY_ERR_EXT_UNSUPPORTED (-102)
#define HURRAY_ERR_EXT_LIMIT_EXCEEDED (-103)
#define HURRAY_ERR_EXT_OUT_OF_MEMORY (-104)
#define HURRAY_ERR_EXT_NOT_FOUND (-105)
#define HURRAY_ERR_EXT_IO (-106)
#define HURRAY_ERR_EXT_STOPPED (-107)
/** @} */

/** These describe the calling thread's last failure, in a function of either header. A success
 * leaves them as they are. The strings are never null, and last until the next failure. */
const char* hurray_ext_error_message(void);

/** The kind of fault, such as "InvalidMagic". */
const char* hurray_ext_error_kind(void);

/** The id of the clause that was broken, such as "header.magic", or "". */
const char* hurray_ext_error_clause(void);

/** Where the faulty field starts in the input, or HURRAY_EXT_NO_OFFSET. */
uint64_t hurray_ext_error_offset(void);

/** The offset of a failure that did not come from reading bytes. */
#define HURRAY_EXT_NO_OFFSET UINT64_MAX

/** Gives nonzero to stop the call that is under way. It must not call the library. */
typedef int32_t (*HurrayExtStopFn)(void* context);

/** From now on, the calling thread's long calls and waits ask `stop` several times a second, on
 * that thread, and give HURRAY_ERR_EXT_STOPPED when it says so. A null `stop` ends the asking. */
void hurray_ext_set_stop_callback(HurrayExtStopFn stop, void* context);

/* ---- Descriptors ----------------------------------------------------------------------------- */

/** The extent of a dimension that is not known yet. */
#define HURRAY_EXT_DYNAMIC UINT64_MAX

/** One level of a tiled layout. Each array has an entry for each dimension. */
typedef struct HurrayExtTileLevel {
  const uint64_t* tile_shape;   /**< In elements. */
  const int64_t* outer_strides; /**< If `outer_layout` is strided. */
  const int64_t* inner_strides; /**< If `inner_layout` is strided. */
  uint8_t outer_layout;         /**< The order of the tiles: row-major, column-major or strided. */
  uint8_t inner_layout;         /**< Tiled if another level follows. */
} HurrayExtTileLevel;

/** A layout's tag and fields. The members of other layouts are ignored. */
typedef struct HurrayExtLayout {
  size_t struct_size; /**< The size of this struct, in bytes. */
  uint8_t tag;        /**< HURRAY_EXT_LAYOUT_ROW_MAJOR and the like, or a private tag. */

  uint8_t is_sorted; /**< COO. */
  uint64_t nnz;      /**< COO, CSR, CSC and CSF. */

  /** @{ */
  /** For the strided, Morton and CSF layouts, an entry for each dimension. Null gives row-major
   * strides, the fewest bits that cover the shape, and the dimensions in order. Hilbert's fields
   * always follow from the shape. */
  const int64_t* strides;
  const uint32_t* morton_bits;
  const uint32_t* mode_order;
  /** @} */

  const HurrayExtTileLevel* tile_levels; /**< Outermost first. */
  uint32_t tile_level_count;             /**< From 1 to 8, for the tiled layout. */

  /** @{ */
  /** Block-paged: the tokens in a page, the pages in the pool, and the sequences. */
  uint32_t page_size;
  uint64_t num_pages;
  uint32_t num_seqs;
  /** @} */
  uint32_t layer_index; /**< UINT32_MAX for none. */
  uint8_t kv_role;      /**< 0 keys, 1 values, 2 both. */
  uint8_t index_type;   /**< 0 uint32, 1 uint64. */

  /** @{ */
  /** Composite: a HURRAY_EXT_RULE_ constant, a HURRAY_EXT_COMBINE_ constant, and the direct
   * members. */
  uint8_t composition_rule;
  uint8_t combine_op;
  uint32_t member_count;
  /** @} */

  /** @{ */
  /** Tags 0xF0 to 0xFE: the layout's own bytes, their count, and its `extension_layout_id`. */
  const uint8_t* private_data;
  size_t private_size;
  uint64_t private_id;
  /** @} */
} HurrayExtLayout;

/** A quantization scheme's tag and fields. The members of other schemes are ignored. */
typedef struct HurrayExtQuantization {
  size_t struct_size;               /**< The size of this struct, in bytes. */
  uint8_t scheme;                   /**< One of the HURRAY_EXT_SCHEME_ constants. */
  uint8_t scale_type;               /**< Per-block. 0 for float32. */
  uint8_t has_zero_points;          /**< Per-channel and per-block. 0 for symmetric. */
  float scale;                      /**< Per-tensor. */
  int32_t zero_point;               /**< Per-tensor. */
  uint32_t axis;                    /**< All others. */
  uint32_t block_size;              /**< Per-block, NF4 and MXFP. */
  uint32_t scale_buffer_index;      /**< All but per-tensor. */
  uint32_t zero_point_buffer_index; /**< With `has_zero_points`. */
  uint32_t reserved;                /**< Zero. */
} HurrayExtQuantization;

/** An entry of the buffer table. */
typedef struct HurrayExtBufferEntry {
  /** @{ */
  /** As the argument of hurray_buffer_from_ptr() that has this name. */
  uint64_t byte_size;
  uint32_t alignment;
  uint8_t device_tag;
  uint8_t sync_mode;
  uint8_t memory_class;
  /** @} */
} HurrayExtBufferEntry;

/** The statistics section (metadata.md). */
typedef struct HurrayExtStatistics {
  /** @{ */
  /** The wire field of this name. A value counts only if `computed_mask` has its bit. */
  uint64_t nnz;
  double sparsity_ratio;
  double value_min;
  double value_max;
  double value_abs_max;
  double value_mean;
  double value_stddev;
  uint32_t computed_mask;
  uint8_t nm_n;
  uint8_t nm_m;
  uint8_t has_nan;
  uint8_t has_inf;
  /** @} */
} HurrayExtStatistics;

/** The section that describes a private element type (metadata.md). */
typedef struct HurrayExtExtensionType {
  /** @{ */
  /** The wire field of this name. Those about a float's encoding are 0 for an integer type. */
  uint32_t bit_width;
  uint32_t exponent_bias;
  uint8_t packing_factor;
  uint8_t is_float;
  uint8_t is_signed;
  uint8_t sign_bits;
  uint8_t exponent_bits;
  uint8_t mantissa_bits;
  uint8_t has_nan;
  uint8_t has_inf;
  /** @} */
} HurrayExtExtensionType;

/** All of a descriptor's fields, for making one and for reading one. A null section is absent. */
typedef struct HurrayExtFields {
  size_t struct_size;            /**< The size of this struct, in bytes. */
  uint64_t byte_offset;          /**< Of the first logical element, in buffer 0. */
  uint8_t type;                  /**< As stored: if the tensor is quantized, that of the codes. */
  uint32_t rank;                 /**< From 0, for a scalar, to 64. */
  const uint64_t* shape;         /**< `rank` extents, any of which may be HURRAY_EXT_DYNAMIC. */
  const HurrayExtLayout* layout; /**< Null for row-major. */
  size_t buffer_count;           /**< 0 to have the table worked out: exact sizes, on the CPU. */
  const HurrayExtBufferEntry* buffers; /**< `buffer_count` entries. */
  /** @{ */
  /** An optional section, or null. The two arrays of a shard come together, each with an entry for
   * each dimension, and `member_role` points at a HURRAY_EXT_ROLE_ constant. */
  const HurrayExtQuantization* quantization;
  const uint64_t* shard_parent_shape;
  const uint64_t* shard_offset;
  const HurrayExtStatistics* statistics;
  const HurrayExtExtensionType* extension_type;
  const uint8_t* member_role;
  /** @} */
} HurrayExtFields;

/** A descriptor with a copy of `fields`, for hurray_descriptor_destroy(). It is validated, and
 * where its size is known, its elements must fit its buffers. A dynamic shape, a private layout,
 * CSF, and a block table with pages to spare need `buffers`. */
HurrayStatus hurray_ext_descriptor_build(const HurrayExtFields* fields, HurrayDescriptor** out);

/** Lends the fields. `layout` is never null. Of an unknown layout or a quantization payload that
 * only permissive mode lets through, there is only the tag. */
HurrayStatus hurray_ext_descriptor_fields(const HurrayDescriptor* descriptor,
                                          const HurrayExtFields** out);

/** What to let through that strict mode, the default, refuses. */
typedef struct HurrayExtDecodeOptions {
  size_t struct_size; /**< The size of this struct, in bytes. */
  /** Lets unknown tags and private layouts through, to be listed and copied but not interpreted. */
  uint32_t permissive;
  uint32_t private_layout_count;   /**< The entries in `private_layouts`. */
  const uint64_t* private_layouts; /**< The ids of those that strict mode is to let through. */
} HurrayExtDecodeOptions;

/** hurray_descriptor_decode(), with options. */
HurrayStatus hurray_ext_descriptor_decode(const uint8_t* bytes, size_t size,
                                          const HurrayExtDecodeOptions* options,
                                          HurrayDescriptor** out);

/** Decodes a context's descriptor. HURRAY_ERR_VERSION_MISMATCH if the context was made for another
 * version of the standard ABI. */
HurrayStatus hurray_ext_descriptor_from_context(const HurrayTensorContext* context,
                                                const HurrayExtDecodeOptions* options,
                                                HurrayDescriptor** out);

/** Lends the encoding. A descriptor that was decoded gives the bytes that it came from. */
HurrayStatus hurray_ext_descriptor_encode(const HurrayDescriptor* descriptor,
                                          const uint8_t** out_bytes, size_t* out_size);

/* ---- Tensors: a descriptor with its buffers, or a composite head with its members -------------
 */

/** A descriptor with its data. Several handles may share the same buffers. */
typedef struct HurrayExtTensor HurrayExtTensor;

/** A tensor with zero-filled host buffers, to fill through hurray_ext_tensor_buffer_mut(). */
HurrayStatus hurray_ext_tensor_allocate(const HurrayDescriptor* descriptor, HurrayExtTensor** out);

/** A row-major tensor of `count` values, each rounded to `type`. */
HurrayStatus hurray_ext_tensor_from_doubles(uint8_t type, const uint64_t* shape, uint32_t rank,
                                            const double* values, size_t count,
                                            HurrayExtTensor** out);

/** A tensor over the buffers of `*list`, with no copy. Each must have its table entry's size and
 * tags, and at least its alignment. On success the tensor owns the list and `*list` is null. The
 * release callbacks run when the last handle that shares the memory is destroyed. */
HurrayStatus hurray_ext_tensor_import(const HurrayDescriptor* descriptor, HurrayBufferList** list,
                                      HurrayExtTensor** out);

/** A list and a context for a consumer of the standard ABI, with no copy. They keep the memory
 * alive and tell the truth about it: what came from a file or a stream is CPU memory whatever its
 * tags were. A composite is exported member by member. */
HurrayStatus hurray_ext_tensor_export(const HurrayExtTensor* tensor, HurrayBufferList** out_list,
                                      HurrayTensorContext** out_context);

/** A composite that shares its members' buffers, checked against the rules of `head`. */
HurrayStatus hurray_ext_tensor_compose(const HurrayDescriptor* head,
                                       HurrayExtTensor* const* members, size_t count,
                                       HurrayExtTensor** out);

/** Releases the buffers too, unless another handle still shares them. */
HurrayStatus hurray_ext_tensor_destroy(HurrayExtTensor** tensor);

/** Lends the descriptor, which must not be given to hurray_descriptor_destroy(). */
HurrayStatus hurray_ext_tensor_descriptor(const HurrayExtTensor* tensor,
                                          const HurrayDescriptor** out);

/** Lends a buffer, whose pointer may be null if it is empty. */
HurrayStatus hurray_ext_tensor_buffer(const HurrayExtTensor* tensor, size_t index,
                                      const void** out_data, size_t* out_size);

/** Lends a buffer for writing, until the tensor is next passed to a function that shares it. Fails
 * for read-only memory, as what is imported from a list or mapped is, and while any other handle
 * shares the buffer. */
HurrayStatus hurray_ext_tensor_buffer_mut(HurrayExtTensor* tensor, size_t index, void** out_data,
                                          size_t* out_size);

/** A member of a composite. The head's layout has their count. */
HurrayStatus hurray_ext_tensor_member(const HurrayExtTensor* tensor, size_t index,
                                      HurrayExtTensor** out);

/* The depths of validation. Each includes those before it. */

#define HURRAY_EXT_DEPTH_PARSE 0 /**< The descriptors alone. */
#define HURRAY_EXT_DEPTH_VIEW 1  /**< Every addressed byte lies inside its buffer. */
#define HURRAY_EXT_DEPTH_FULL 2  /**< The data too: sparse indices, page tables, scales. */

/** Fails with the first fault of the tensor or its members that shows at a HURRAY_EXT_DEPTH_. */
HurrayStatus hurray_ext_tensor_validate(const HurrayExtTensor* tensor, uint32_t depth);

/* ---- Element access and conversion, for tensors in host memory --------------------------------
 */

/** How elements are read and converted, and the limits on what that may cost. */
typedef struct HurrayExtViewOptions {
  size_t struct_size;               /**< The size of this struct, in bytes. */
  uint32_t permissive;              /**< Gives values to the reserved float8_e8m0 codes. */
  uint32_t sequence_count;          /**< The entries in `sequence_lengths`. */
  const uint64_t* sequence_lengths; /**< A block-paged tensor's token counts. */
  uint64_t memory_limit;            /**< The most bytes that a new tensor may take. 0 for 16 GiB. */
  uint64_t work_limit; /**< The most elements to visit beyond those stored. 0 for 2^28. */
  uint64_t
      threads; /**< The most that a large conversion may use, the caller's included. 0 for 1. */
} HurrayExtViewOptions;

/** As `threads`: one for each processor. They end before the call does, and change no result. */
#define HURRAY_EXT_ALL_THREADS UINT64_MAX

/** A tensor that has been checked once, so that each element is safe and quick to read. */
typedef struct HurrayExtView HurrayExtView;

/** Validates to the View depth and scans any index data. The view keeps the buffers alive. */
HurrayStatus hurray_ext_view_open(const HurrayExtTensor* tensor,
                                  const HurrayExtViewOptions* options, HurrayExtView** out);
/** Gives up the view's share of the buffers. */
HurrayStatus hurray_ext_view_destroy(HurrayExtView** view);

/** @{ */
/** The kinds of HurrayExtNumber. A bool is unsigned. */
#define HURRAY_EXT_NUMBER_SIGNED 0
#define HURRAY_EXT_NUMBER_UNSIGNED 1
#define HURRAY_EXT_NUMBER_REAL 2
#define HURRAY_EXT_NUMBER_COMPLEX 3
/** @} */

/** One element's value, in a type that is wide enough for it. */
typedef struct HurrayExtNumber {
  double real;          /**< The nearest double, whatever the kind. */
  double imag;          /**< 0 unless the kind is complex. */
  int64_t as_signed;    /**< Exact, for that kind. */
  uint64_t as_unsigned; /**< Exact, for that kind. */
  uint32_t kind;        /**< One of the HURRAY_EXT_NUMBER_ constants. */
} HurrayExtNumber;

/** The value at a logical index, dequantized and merged. Zero where nothing is stored. */
HurrayStatus hurray_ext_view_value(const HurrayExtView* view, const uint64_t* index, uint32_t rank,
                                   HurrayExtNumber* out);

/** The stored bits at a logical index: the low 64, then the high 64. */
HurrayStatus hurray_ext_view_bits(const HurrayExtView* view, const uint64_t* index, uint32_t rank,
                                  uint64_t* out_low, uint64_t* out_high);

/** Every value in row-major order, as the nearest double; two for a complex element. An error part
 * of the way leaves the values before it in `out_values`. It goes element by element, so for a
 * large tensor hurray_ext_view_read_box is many times as fast. */
HurrayStatus hurray_ext_view_doubles(const HurrayExtView* view, double* out_values,
                                     size_t capacity);

/** A copy in another layout, with every element's bits unchanged. The members of `layout` that
 * describe the data (nnz, is_sorted, num_pages, num_seqs) are worked out. */
HurrayStatus hurray_ext_tensor_relayout(const HurrayExtTensor* tensor,
                                        const HurrayExtLayout* layout,
                                        const HurrayExtViewOptions* options, HurrayExtTensor** out);

/** A quantized copy with elements of type `storage`. The scales and zero points are chosen, so only
 * `scheme`, `axis`, `block_size`, `scale_type` and `has_zero_points` are read; the last applies to
 * the per-tensor scheme too. */
HurrayStatus hurray_ext_tensor_quantize(const HurrayExtTensor* tensor, uint8_t storage,
                                        const HurrayExtQuantization* quantization,
                                        const HurrayExtViewOptions* options, HurrayExtTensor** out);

/** The values as a row-major tensor of float16, bfloat16, float32 or float64. */
HurrayStatus hurray_ext_tensor_dequantize(const HurrayExtTensor* tensor, uint8_t type,
                                          const HurrayExtViewOptions* options,
                                          HurrayExtTensor** out);

/** The values as a row-major tensor of any type, each dequantized and then rounded to the nearest.
 * This and the rest of this section are there since version 4. */
HurrayStatus hurray_ext_tensor_convert(const HurrayExtTensor* tensor, uint8_t type,
                                       const HurrayExtViewOptions* options, HurrayExtTensor** out);

/** Host memory of the caller's. */
typedef struct HurrayExtMemory {
  void* data;  /**< It is written to, and never freed. */
  size_t size; /**< In bytes. */
} HurrayExtMemory;

/** @{ */
/** The four conversions, in the caller's memory: one buffer for each of the result's, at least as
 * large, and apart from the others. A quantized result has its codes, then any scales, then any
 * zero points. After an error their contents are unspecified. `out` may be null. Otherwise it gets
 * a tensor that shares each buffer which is aligned to 64 bytes, and those must outlive it. */
HurrayStatus hurray_ext_tensor_relayout_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                             const HurrayExtTensor* tensor,
                                             const HurrayExtLayout* layout,
                                             const HurrayExtViewOptions* options,
                                             HurrayExtTensor** out);
HurrayStatus hurray_ext_tensor_quantize_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                             const HurrayExtTensor* tensor, uint8_t storage,
                                             const HurrayExtQuantization* quantization,
                                             const HurrayExtViewOptions* options,
                                             HurrayExtTensor** out);
HurrayStatus hurray_ext_tensor_dequantize_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                               const HurrayExtTensor* tensor, uint8_t type,
                                               const HurrayExtViewOptions* options,
                                               HurrayExtTensor** out);
HurrayStatus hurray_ext_tensor_convert_into(const HurrayExtMemory* buffers, size_t buffer_count,
                                            const HurrayExtTensor* tensor, uint8_t type,
                                            const HurrayExtViewOptions* options,
                                            HurrayExtTensor** out);
/** @} */

/* ---- Parts of a tensor (since version 4) ----------------------------------------------------- */

/** `count` indices along one dimension, from `start`, `step` apart. An array of these has one for
 * each of a tensor's first dimensions, and the other dimensions are whole. */
typedef struct HurrayExtRange {
  uint64_t start; /**< The first index taken: with a negative step, the highest. */
  uint64_t count; /**< The extent of the result. */
  int64_t step;   /**< It may be negative. 0 for 1. */
} HurrayExtRange;

/** Writes the elements of a box to `out`, in row-major order and converted to `type`. It reads only
 * those and their scales. `capacity` is in bytes, and `out` needs no alignment. After an error its
 * contents are unspecified. Of the options, only `threads` applies: the view has the rest. */
HurrayStatus hurray_ext_view_read_box(const HurrayExtView* view, const HurrayExtRange* ranges,
                                      uint32_t range_count, uint8_t type,
                                      const HurrayExtViewOptions* options, void* out,
                                      size_t capacity);

/** A strided view of a row-major, column-major or strided tensor, which shares its elements. Along
 * the axis of a quantized tensor's blocks, the range is whole blocks in order. A sub-byte view must
 * start on a byte. Writers store only the view's own elements. */
HurrayStatus hurray_ext_tensor_slice(const HurrayExtTensor* tensor, const HurrayExtRange* ranges,
                                     uint32_t range_count, HurrayExtTensor** out);

/** A view whose dimension k is the tensor's dimension `axes[k]`. */
HurrayStatus hurray_ext_tensor_transpose(const HurrayExtTensor* tensor, const uint32_t* axes,
                                         uint32_t rank, HurrayExtTensor** out);

/* The arrays that a tensor can have. */

#define HURRAY_EXT_PART_ELEMENTS 0        /**< Of a tensor in row-major order; or its codes. */
#define HURRAY_EXT_PART_STORED_ELEMENTS 1 /**< In any layout's own order, padding included. */
#define HURRAY_EXT_PART_SCALES 2          /**< The per-tensor scheme has one, of float32. */
#define HURRAY_EXT_PART_ZERO_POINTS 3     /**< int32. There are none if the scheme is symmetric. */
#define HURRAY_EXT_PART_INDICES 4         /**< uint64: of COO, CSR or CSC, or a CSF level's crd. */
#define HURRAY_EXT_PART_POINTERS 5        /**< uint64: of CSR or CSC, or a CSF level's pos. */
#define HURRAY_EXT_PART_BLOCK_TABLE 6     /**< uint32 or uint64, as the next is. */
#define HURRAY_EXT_PART_SEQ_PTR 7         /**< Where each sequence starts in the block table. */

/** Lends an array that may be read in place as `*out_count` elements of `type`. It fails for any
 * other type, layout, alignment, byte order or device. Index data is scanned, and so is safe to
 * follow. `level` is that of a CSF tensor's tree, and otherwise 0. */
HurrayStatus hurray_ext_tensor_part(const HurrayExtTensor* tensor, uint32_t part, uint32_t level,
                                    uint8_t type, const void** out_data, size_t* out_count);

/** Lends element [0, ..., 0] of a row-major, column-major or strided tensor, checked likewise, and
 * stores a stride in elements for each dimension. */
HurrayStatus hurray_ext_tensor_strided(const HurrayExtTensor* tensor, uint8_t type,
                                       const void** out_first, int64_t* out_strides,
                                       size_t capacity);

/* ---- DLPack (since version 4) ---------------------------------------------------------------- */

/** Your own dlpack.h defines these. Include it before or after this header. */
struct DLManagedTensorVersioned;
struct DLManagedTensor;

/** @{ */
/** Whether an exchange with another library may copy. Only host memory can be copied. NEVER gives
 * HURRAY_ERR_EXT_UNSUPPORTED where a copy is needed. */
#define HURRAY_EXT_COPY_IF_NEEDED 0
#define HURRAY_EXT_COPY_NEVER 1
#define HURRAY_EXT_COPY_ALWAYS 2
/** @} */

/** @{ */
/** A dense tensor that is not quantized, for a consumer that will call its deleter. It keeps the
 * memory alive. Bools, negative strides, tiles and curves need a copy. `device_id` says which
 * device of its kind has the memory, if the host does not. The legacy form refuses read-only
 * memory. */
HurrayStatus hurray_ext_tensor_to_dlpack(const HurrayExtTensor* tensor, uint32_t copy,
                                         int32_t device_id, struct DLManagedTensorVersioned** out);
HurrayStatus hurray_ext_tensor_to_legacy_dlpack(const HurrayExtTensor* tensor, uint32_t copy,
                                                int32_t device_id, struct DLManagedTensor** out);
/** @} */

/** @{ */
/** Bools, and host memory that is not aligned to 64 bytes, need a copy. On success `*managed` is
 * null, and its deleter runs when nothing shares its memory any more. The legacy form is read-only.
 */
HurrayStatus hurray_ext_tensor_from_dlpack(struct DLManagedTensorVersioned** managed, uint32_t copy,
                                           HurrayExtTensor** out);
HurrayStatus hurray_ext_tensor_from_legacy_dlpack(struct DLManagedTensor** managed, uint32_t copy,
                                                  HurrayExtTensor** out);
/** @} */

/* ---- Options of readers and writers ---------------------------------------------------------- */

/** Each tensor is read into memory of its own when it is asked for. This is what 0 means too. */
#define HURRAY_EXT_ACCESS_READ 1
/** Tensors are read-only views. Nobody may write to the file or truncate it while one lives. */
#define HURRAY_EXT_ACCESS_MAP 2

/** For the readers of streams and files. */
typedef struct HurrayExtReadOptions {
  size_t struct_size;                   /**< The size of this struct, in bytes. */
  const HurrayExtDecodeOptions* decode; /**< Null for strict mode. */
  uint32_t access;                      /**< For hurray_ext_file_open(). */
  uint32_t exact_reads;                 /**< Overrides `read_ahead`. */

  /* Each limit is checked before anything is allocated for it. */

  uint64_t max_descriptor_size;    /**< 0 for 16 MiB. */
  uint64_t max_tensor_count;       /**< 0 for 2^24. */
  uint64_t max_index_size;         /**< 0 for 1 GiB. */
  uint64_t max_kv_size;            /**< 0 for 1 GiB. */
  uint64_t max_stream_buffer_size; /**< Of one tensor. 0 for 256 GiB. */

  /** The bytes that a stream reader may take past the tensor that it returns, so that small tensors
   * share a read. */
  size_t read_ahead;
} HurrayExtReadOptions;

/** Text or bytes, which may hold NULs. In those that the library gives, a NUL follows the last. */
typedef struct HurrayExtString {
  const char* data; /**< On loan from whoever gave the struct. */
  size_t size;      /**< In bytes, without the NUL that follows. */
} HurrayExtString;

/* The types of KV values, and the C type of each. */

#define HURRAY_EXT_KV_STRING 0x01  /**< HurrayExtString, in UTF-8 */
#define HURRAY_EXT_KV_INT64 0x02   /**< int64_t */
#define HURRAY_EXT_KV_UINT64 0x03  /**< uint64_t */
#define HURRAY_EXT_KV_FLOAT64 0x04 /**< double */
#define HURRAY_EXT_KV_BOOL 0x05    /**< uint8_t */
#define HURRAY_EXT_KV_BYTES 0x06   /**< HurrayExtString */

/** An entry of a file's metadata. */
typedef struct HurrayExtKv {
  HurrayExtString key; /**< In UTF-8, not empty, and unique in the file. */
  uint8_t type;        /**< A HURRAY_EXT_KV_ constant: for an array, that of its elements. */
  uint8_t is_array;    /**< Tells an array of one element from a single value. */
  size_t count;        /**< 1 unless `is_array`. */
  const void* values;  /**< `count` values of the C type that goes with `type`. */
} HurrayExtKv;

/** For the writers of streams and files. */
typedef struct HurrayExtWriteOptions {
  size_t struct_size;                   /**< The size of this struct, in bytes. */
  const HurrayExtDecodeOptions* decode; /**< What the writer is to let through. */

  /* The rest are for files. A stream writer refuses them. */

  uint32_t alignment;      /**< Of data: a power of two from 4096 to 2 MiB. 0 for 4096. */
  uint32_t unsorted_index; /**< Not 0 to leave the index in write order. */
  const HurrayExtKv* kv;   /**< The metadata, which is copied. */
  size_t kv_count;         /**< The entries in `kv`. */
  size_t digests;          /**< Not 0 to store a digest of each tensor in the KV section. */
} HurrayExtWriteOptions;

/** Fills the start of `target` and stores the count, which is 0 only at the end of the input.
 * Returns 0, or anything else for a failure. */
typedef int32_t (*HurrayExtReadFn)(void* context, uint8_t* target, size_t capacity,
                                   size_t* out_count);

/** Writes all of `bytes`. Returns 0, or anything else for a failure. */
typedef int32_t (*HurrayExtWriteFn)(void* context, const uint8_t* bytes, size_t size);

/* ---- Streams ---------------------------------------------------------------------------------
 * A file descriptor or a callback's `context`, which may be null, stays the caller's and must
 * outlive the handle. After a fault in the input or the output, every later call fails. */

/** Gives a stream's tensors one at a time, each as soon as its last byte has come. */
typedef struct HurrayExtStreamReader HurrayExtStreamReader;

/** Reads a file, a pipe or a socket from where it stands. It never seeks. */
HurrayStatus hurray_ext_stream_reader_from_fd(int fd, const HurrayExtReadOptions* options,
                                              HurrayExtStreamReader** out);
/** `read` is called only during hurray_ext_stream_reader_next(), on the caller's thread. */
HurrayStatus hurray_ext_stream_reader_from_callback(HurrayExtReadFn read, void* context,
                                                    const HurrayExtReadOptions* options,
                                                    HurrayExtStreamReader** out);

/** `bytes` must outlive the reader. The tensors are copies. */
HurrayStatus hurray_ext_stream_reader_from_memory(const uint8_t* bytes, size_t size,
                                                  const HurrayExtReadOptions* options,
                                                  HurrayExtStreamReader** out);

/** The next tensor, a composite whole, validated to the Parse depth. Null at the end. */
HurrayStatus hurray_ext_stream_reader_next(HurrayExtStreamReader* reader, HurrayExtTensor** out);

/** Leaves the input open, and the tensors that were read valid. */
HurrayStatus hurray_ext_stream_reader_destroy(HurrayExtStreamReader** reader);

/** Writes tensors one after another. A stream has no header and no end marker. */
typedef struct HurrayExtStreamWriter HurrayExtStreamWriter;

/** Writes to a file, a pipe or a socket. A closed pipe is an error, and raises no SIGPIPE. */
HurrayStatus hurray_ext_stream_writer_from_fd(int fd, const HurrayExtWriteOptions* options,
                                              HurrayExtStreamWriter** out);
/** `write` is called only during hurray_ext_stream_writer_write(), on the caller's thread. */
HurrayStatus hurray_ext_stream_writer_from_callback(HurrayExtWriteFn write, void* context,
                                                    const HurrayExtWriteOptions* options,
                                                    HurrayExtStreamWriter** out);

/** Validates to the Full depth and writes at once, so there is nothing to flush. An invalid tensor
 * writes nothing, and the writer can go on. */
HurrayStatus hurray_ext_stream_writer_write(HurrayExtStreamWriter* writer,
                                            const HurrayExtTensor* tensor);

/** Writes nothing more, and leaves the output open. */
HurrayStatus hurray_ext_stream_writer_destroy(HurrayExtStreamWriter** writer);

/* ---- Files ----------------------------------------------------------------------------------- */

/** A file that is open for reading its tensors in any order. */
typedef struct HurrayExtFile HurrayExtFile;

/** Reads the header and the index. A fault in a tensor or in the metadata shows when that is read.
 */
HurrayStatus hurray_ext_file_open(const char* path, const HurrayExtReadOptions* options,
                                  HurrayExtFile** out);

/** A file in memory, which tensors share where it is aligned. `owner_release(owner)` runs when the
 * file and all that shares it are destroyed; without it, the caller keeps `bytes` that long. */
HurrayStatus hurray_ext_file_from_memory(const uint8_t* bytes, size_t size, void* owner,
                                         HurrayOwnerReleaseFn owner_release,
                                         const HurrayExtReadOptions* options, HurrayExtFile** out);

/** Lends every tensor's name in write order, where a composite's members follow their head. The
 * functions below take an index into this array. */
HurrayStatus hurray_ext_file_names(const HurrayExtFile* file, const HurrayExtString** out_names,
                                   size_t* out_count);

/** Lends the indices of the tensors that are not members of a composite. */
HurrayStatus hurray_ext_file_top_level(const HurrayExtFile* file, const size_t** out_indices,
                                       size_t* out_count);

/** A tensor's descriptor, for hurray_descriptor_destroy(). Reads no data. */
HurrayStatus hurray_ext_file_descriptor(const HurrayExtFile* file, size_t index,
                                        HurrayDescriptor** out);

/** @{ */
/** A tensor, a composite whole, validated to the Parse depth. It outlives the file.
 * HURRAY_ERR_EXT_IO if a file that is not mapped has changed in place since it was opened. */
HurrayStatus hurray_ext_file_read(const HurrayExtFile* file, const char* name,
                                  HurrayExtTensor** out);
HurrayStatus hurray_ext_file_read_at(const HurrayExtFile* file, size_t index,
                                     HurrayExtTensor** out);
/** @} */

/** Lends the metadata, in the file's order. */
HurrayStatus hurray_ext_file_kv(const HurrayExtFile* file, const HurrayExtKv** out_entries,
                                size_t* out_count);

/** Ends the loans of names and metadata. The tensors that were read stay valid. */
HurrayStatus hurray_ext_file_destroy(HurrayExtFile** file);

/** A tensor that stays in its file, which it outlives (since version 4). A sparse tensor or a
 * composite is read whole when it is opened, unless the file is mapped. */
typedef struct HurrayExtFileView HurrayExtFileView;

/** Reads the tensor's descriptor, and the page tables of a paged one. */
HurrayStatus hurray_ext_file_view_open(const HurrayExtFile* file, const char* name,
                                       const HurrayExtViewOptions* options,
                                       HurrayExtFileView** out);

/** As hurray_ext_view_read_box(). Only the bytes that the box needs are read from the file. */
HurrayStatus hurray_ext_file_view_read_box(const HurrayExtFileView* view,
                                           const HurrayExtRange* ranges, uint32_t range_count,
                                           uint8_t type, const HurrayExtViewOptions* options,
                                           void* out, size_t capacity);

/** The file and its other views stay open. */
HurrayStatus hurray_ext_file_view_destroy(HurrayExtFileView** view);

/** Writes one file, which is valid only after hurray_ext_file_writer_finish(). */
typedef struct HurrayExtFileWriter HurrayExtFileWriter;

/** `path` changes only when hurray_ext_file_writer_finish() succeeds. */
HurrayStatus hurray_ext_file_writer_create(const char* path, const HurrayExtWriteOptions* options,
                                           HurrayExtFileWriter** out);

/** Writes in one pass, with no seek. */
HurrayStatus hurray_ext_file_writer_from_callback(HurrayExtWriteFn write, void* context,
                                                  const HurrayExtWriteOptions* options,
                                                  HurrayExtFileWriter** out);

/** Validates to the Full depth and writes. A composite's members are named "name.0", "name.1" and
 * so on. An invalid tensor or name writes nothing, and the writer can go on. */
HurrayStatus hurray_ext_file_writer_write(HurrayExtFileWriter* writer, const char* name,
                                          const HurrayExtTensor* tensor);

/** @{ */
/** For a tensor too large to hold: begin it, then append its buffers' bytes, one buffer after
 * another with no padding, cut anywhere. The last byte ends it. */
HurrayStatus hurray_ext_file_writer_begin(HurrayExtFileWriter* writer, const char* name,
                                          const HurrayDescriptor* descriptor);
HurrayStatus hurray_ext_file_writer_append(HurrayExtFileWriter* writer, const uint8_t* bytes,
                                           size_t size);
/** @} */

/** Writes the metadata, the index and the trailer. The writer must still be destroyed. */
HurrayStatus hurray_ext_file_writer_finish(HurrayExtFileWriter* writer);

/** If the writer was not finished, its path is left as it was. */
HurrayStatus hurray_ext_file_writer_destroy(HurrayExtFileWriter** writer);

/* ---- CUDA and OpenCL devices (since version 2) ----------------------------------------------- */

/* A driver is loaded when it is first asked for. Its own failures give HURRAY_ERR_EXT_IO. A
 * tensor's buffer is a CUDA pointer or a cl_mem, unless it is pinned or unified. Destroying its
 * last handle waits for the work that these functions gave to streams. */

/** HURRAY_ERR_EXT_UNSUPPORTED, with the reason as its message, if there is no such device. */
HurrayStatus hurray_ext_device_count(uint8_t device_tag, uint32_t* out);

/** A CUDA stream or an OpenCL queue. Unlike other handles, any number of threads may use one. */
typedef struct HurrayExtDeviceStream HurrayExtDeviceStream;

/** A new stream on device `index` of its kind, which is ordered with no other stream. */
HurrayStatus hurray_ext_device_stream_create(uint8_t device_tag, uint32_t index,
                                             HurrayExtDeviceStream** out);

/** The caller's cudaStream_t, which must outlive the tensors that it is given, or in-order
 * cl_command_queue. A queue brings its own context and device, so `index` is then ignored. */
HurrayStatus hurray_ext_device_stream_wrap(uint8_t device_tag, uint32_t index, void* native,
                                           HurrayExtDeviceStream** out);

/** Lends the cudaStream_t or cl_command_queue. */
HurrayStatus hurray_ext_device_stream_native(const HurrayExtDeviceStream* stream, void** out);
/** Blocks until all the work given so far has finished. */
HurrayStatus hurray_ext_device_stream_synchronize(const HurrayExtDeviceStream* stream);
/** Frees the handle. A stream that was wrapped stays the caller's. */
HurrayStatus hurray_ext_device_stream_destroy(HurrayExtDeviceStream** stream);

/** A producer-synced copy of a host tensor, on the stream's device. A large one is copied by
 * several threads, which end before the call does. */
HurrayStatus hurray_ext_tensor_upload(const HurrayExtTensor* tensor,
                                      const HurrayExtDeviceStream* stream, uint8_t memory_class,
                                      HurrayExtTensor** out);

/** A copy in host memory, after whatever the tensor's sync mode says to wait for. */
HurrayStatus hurray_ext_tensor_download(const HurrayExtTensor* tensor,
                                        const HurrayExtDeviceStream* stream, HurrayExtTensor** out);

/** The values of a quantized row-major, column-major or strided tensor. The result is in
 * consumer-stream mode, for `stream`. Of the options, only `permissive` applies. */
HurrayStatus hurray_ext_tensor_dequantize_on_device(const HurrayExtTensor* tensor,
                                                    const HurrayExtDeviceStream* stream,
                                                    uint8_t type,
                                                    const HurrayExtViewOptions* options,
                                                    HurrayExtTensor** out);

/** The producer's side of a handoff: as hurray_ext_tensor_export(), ordered after the work on
 * `producer`. Sync mode 0 waits on the host. Mode 1 records an event, and fills `out_event` for the
 * consumer to release. Mode 2 makes `consumer` wait. The payload of another mode must be null. */
HurrayStatus hurray_ext_tensor_hand_off(const HurrayExtTensor* tensor,
                                        const HurrayExtDeviceStream* producer, uint8_t sync_mode,
                                        const HurraySyncConsumerStreamPayload* consumer,
                                        HurrayBufferList** out_list,
                                        HurrayTensorContext** out_context,
                                        HurraySyncEventPayload* out_event);

/** The consumer's side: makes `stream` wait as the sync mode of an imported tensor asks, and gives
 * a tensor over the same memory for the functions above. Pass the payload of that mode, and null
 * for the other. On success the event has been released. */
HurrayStatus hurray_ext_tensor_accept(const HurrayExtTensor* tensor,
                                      const HurraySyncEventPayload* event,
                                      const HurraySyncConsumerStreamPayload* declared,
                                      const HurrayExtDeviceStream* stream, HurrayExtTensor** out);

#ifdef __cplusplus
}
#endif

#endif /* HURRAY_EXT_H */
