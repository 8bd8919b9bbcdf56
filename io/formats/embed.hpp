#pragma once

// Defines `name` and `name_end` around the bytes of a file. io/CMakeLists.txt lists the sources that use it.
#define METAVOX_EMBED(name, file)                                                            \
  asm(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n" #name "_end:\n.popsection"); \
  extern "C" __attribute__((visibility("hidden"))) const char name[], name##_end[]  // NOLINT(*-macro-parentheses)
