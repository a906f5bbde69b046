/* Names for the specification's wire bytes. hurray_ext.h includes this file. */
#ifndef HURRAY_EXT_TAGS_H
#define HURRAY_EXT_TAGS_H

/** @{ */
/** Element types (element-types.md). */
#define HURRAY_EXT_TYPE_FLOAT16 0x01
#define HURRAY_EXT_TYPE_BFLOAT16 0x02
#define HURRAY_EXT_TYPE_FLOAT32 0x03
#define HURRAY_EXT_TYPE_FLOAT64 0x04
#define HURRAY_EXT_TYPE_INT8 0x10
#define HURRAY_EXT_TYPE_UINT8 0x11
#define HURRAY_EXT_TYPE_INT16 0x12
#define HURRAY_EXT_TYPE_UINT16 0x13
#define HURRAY_EXT_TYPE_INT32 0x14
#define HURRAY_EXT_TYPE_UINT32 0x15
#define HURRAY_EXT_TYPE_INT64 0x16
#define HURRAY_EXT_TYPE_UINT64 0x17
#define HURRAY_EXT_TYPE_BOOL 0x20
#define HURRAY_EXT_TYPE_FLOAT8_E4M3 0x40
#define HURRAY_EXT_TYPE_FLOAT8_E5M2 0x41
#define HURRAY_EXT_TYPE_FLOAT8_E8M0 0x42
#define HURRAY_EXT_TYPE_FLOAT4_E2M1 0x43
#define HURRAY_EXT_TYPE_FLOAT6_E2M3 0x44
#define HURRAY_EXT_TYPE_FLOAT6_E3M2 0x45
#define HURRAY_EXT_TYPE_FLOAT128 0x46
#define HURRAY_EXT_TYPE_INT4 0x48
#define HURRAY_EXT_TYPE_UINT4 0x49
#define HURRAY_EXT_TYPE_INT2 0x4A
#define HURRAY_EXT_TYPE_UINT2 0x4B
#define HURRAY_EXT_TYPE_COMPLEX64 0x50
#define HURRAY_EXT_TYPE_COMPLEX128 0x51
/** @} */

/** @{ */
/** Layouts (memory-layout.md). */
#define HURRAY_EXT_LAYOUT_ROW_MAJOR 0x01
#define HURRAY_EXT_LAYOUT_COLUMN_MAJOR 0x02
#define HURRAY_EXT_LAYOUT_STRIDED 0x03
#define HURRAY_EXT_LAYOUT_TILED 0x04
#define HURRAY_EXT_LAYOUT_MORTON 0x05
#define HURRAY_EXT_LAYOUT_COO 0x06
#define HURRAY_EXT_LAYOUT_CSR 0x07
#define HURRAY_EXT_LAYOUT_CSC 0x08
#define HURRAY_EXT_LAYOUT_CSF 0x09
#define HURRAY_EXT_LAYOUT_BLOCK_PAGED 0x0A
#define HURRAY_EXT_LAYOUT_COMPOSITE 0x0B
#define HURRAY_EXT_LAYOUT_HILBERT 0x40
/** @} */

/** @{ */
/** Quantization schemes (quantization.md). */
#define HURRAY_EXT_SCHEME_PER_TENSOR_AFFINE 0x01
#define HURRAY_EXT_SCHEME_PER_CHANNEL_AFFINE 0x02
#define HURRAY_EXT_SCHEME_PER_BLOCK_AFFINE 0x03
#define HURRAY_EXT_SCHEME_NF4 0x04
#define HURRAY_EXT_SCHEME_MXFP 0x05
/** @} */

/** @{ */
/** Devices (buffer-protocol.md). */
#define HURRAY_EXT_DEVICE_CPU 0x00
#define HURRAY_EXT_DEVICE_CUDA 0x01
#define HURRAY_EXT_DEVICE_ROCM 0x02
#define HURRAY_EXT_DEVICE_METAL 0x03
#define HURRAY_EXT_DEVICE_VULKAN 0x04
#define HURRAY_EXT_DEVICE_WEBGPU 0x05
#define HURRAY_EXT_DEVICE_HEXAGON 0x06
#define HURRAY_EXT_DEVICE_LEVEL_ZERO 0x07
#define HURRAY_EXT_DEVICE_OPENCL 0x08
/** @} */

/** @{ */
/** Sync modes: what a consumer waits for before it uses a buffer (buffer-protocol.md). */
#define HURRAY_EXT_SYNC_PRODUCER_SYNCED 0x00
#define HURRAY_EXT_SYNC_EVENT 0x01
#define HURRAY_EXT_SYNC_CONSUMER_STREAM 0x02
/** @} */

/** @{ */
/** Memory classes: who can address a buffer (buffer-protocol.md). */
#define HURRAY_EXT_MEMORY_STANDARD 0x00
#define HURRAY_EXT_MEMORY_HOST_PINNED 0x01
#define HURRAY_EXT_MEMORY_UNIFIED 0x02
#define HURRAY_EXT_MEMORY_PEER 0x03
/** @} */

/** @{ */
/** How a composite's members make up their head (layouts/composite.md). */
#define HURRAY_EXT_RULE_PARTITION 0x01
#define HURRAY_EXT_RULE_OVERLAY 0x02
#define HURRAY_EXT_RULE_GROUP 0x03
/** @} */

/** @{ */
/** What a correction does to the value below it in an overlay. Other rules have NONE. */
#define HURRAY_EXT_COMBINE_NONE 0x00
#define HURRAY_EXT_COMBINE_REPLACE 0x01
#define HURRAY_EXT_COMBINE_ADD 0x02
/** @} */

/** @{ */
/** The part that a member plays in an overlay. */
#define HURRAY_EXT_ROLE_CORRECTION 0x00
#define HURRAY_EXT_ROLE_BASE 0x01
/** @} */

#endif /* HURRAY_EXT_TAGS_H */
