/* Saves a tensor to the file that the argument names, maps it and reads an element back. */
#include <hurray_ext.h>
#include <stdio.h>

int main(int argc, char** argv) {
  const uint64_t shape[] = {2, 3};
  const double values[] = {1, 2, 3, 4, 5, 6.5};
  const uint64_t last[] = {1, 2};
  HurrayExtTensor* saved = NULL;
  HurrayExtTensor* loaded = NULL;
  HurrayExtFileWriter* writer = NULL;
  HurrayExtFile* file = NULL;
  HurrayExtView* view = NULL;
  HurrayExtNumber number = {0};

  if (argc != 2) {
    fprintf(stderr, "usage: save_and_load FILE\n");
    return 2;
  }
  if (hurray_c_abi_version() != HURRAY_C_ABI_VERSION || hurray_ext_version() < HURRAY_EXT_VERSION) {
    fprintf(stderr, "this libhurray has another ABI version\n");
    return 1;
  }

  /* Success is 0, so the chain stops at the first failure. */
  if (hurray_ext_tensor_from_doubles(HURRAY_EXT_TYPE_BFLOAT16, shape, 2, values, 6, &saved) ||
      hurray_ext_file_writer_create(argv[1], NULL, &writer) ||
      hurray_ext_file_writer_write(writer, "weights", saved) ||
      hurray_ext_file_writer_finish(writer) || hurray_ext_file_open(argv[1], NULL, &file) ||
      hurray_ext_file_read(file, "weights", &loaded) || hurray_ext_view_open(loaded, NULL, &view) ||
      hurray_ext_view_value(view, last, 2, &number)) {
    fprintf(stderr, "%s\n", hurray_ext_error_message());
  } else {
    printf("weights[1, 2] = %g\n", number.real);
  }

  hurray_ext_view_destroy(&view);
  hurray_ext_tensor_destroy(&loaded);
  hurray_ext_file_destroy(&file);
  hurray_ext_file_writer_destroy(&writer);
  hurray_ext_tensor_destroy(&saved);
  return number.real == 6.5 ? 0 : 1;
}
