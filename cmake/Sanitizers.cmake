# FRAMECAST_SANITIZE=address (with UBSan) or thread. The presets asan and tsan set it;
# docs/internals/testing.md has the rest.
set(FRAMECAST_SANITIZE "" CACHE STRING "Instrument for tests: address or thread")
if(NOT FRAMECAST_SANITIZE)
  return()
elseif(FRAMECAST_SANITIZE STREQUAL address)
  set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
  # These check indices inside a container's capacity, which AddressSanitizer cannot.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(FRAMECAST_SANITIZE STREQUAL thread)
  set(sanitize -fsanitize=thread)
else()
  message(FATAL_ERROR "FRAMECAST_SANITIZE is address or thread, not '${FRAMECAST_SANITIZE}'")
endif()
add_compile_options(${sanitize} -g1 -fno-omit-frame-pointer)
add_link_options(${sanitize})
