// Clang 19 gives this function another symbol than the one in Debian's fmt library, which GCC built.
#ifdef __clang__
#include <fmt/format.h>

template void fmt::detail::vformat_to<char>(buffer<char>&, string_view, format_args, locale_ref);
#endif
