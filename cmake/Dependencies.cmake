find_package(Threads REQUIRED)
find_package(nlohmann_json 3.7 REQUIRED)
if(FRAMECAST_LIBRARY_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(zmq REQUIRED IMPORTED_TARGET libzmq>=4.2.5)
find_package(spdlog 1.5 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
# Older ones loop until memory runs out on a file such as "[:".
pkg_check_modules(yaml REQUIRED IMPORTED_TARGET yaml-cpp>=0.7)
pkg_check_modules(v4l2 REQUIRED IMPORTED_TARGET libv4l2)
pkg_check_modules(systemd REQUIRED IMPORTED_TARGET libsystemd)
pkg_check_modules(png REQUIRED IMPORTED_TARGET libpng)
# libjpeg-turbo, which supplies the Huffman tables that webcams leave out.
pkg_check_modules(jpeg REQUIRED IMPORTED_TARGET libjpeg>=1.5)
pkg_check_modules(microhttpd REQUIRED IMPORTED_TARGET libmicrohttpd>=0.9.59)
# For the chunks of MCAP recordings.
pkg_check_modules(lz4 REQUIRED IMPORTED_TARGET liblz4)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd>=1.3)
