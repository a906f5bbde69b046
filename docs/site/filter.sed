# What Doxygen reads in place of a header.

# The plain comment at the top describes the file.
1s,^/\* ,/** @header ,
1s,^// ,// @header ,
1,/^[^/]/s,^//,///,

# Doxygen does not expand an #include, and would show these enumerations empty.
/^#include.*element_types.def/r reference/include/hurray/core/element_types.def
/^#include.*error_kinds.def/r reference/include/hurray/core/error_kinds.def
/^#include.*layouts.def/r reference/include/hurray/layout/layouts.def
/^#include.*schemes.def/r reference/include/hurray/quant/schemes.def
/^#include.*\.def/d
