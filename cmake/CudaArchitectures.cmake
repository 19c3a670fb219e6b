# The default for CMAKE_CUDA_ARCHITECTURES. "N-real" is machine code alone; a bare N adds PTX, which the driver
# can compile for later GPUs.

# framecast_choose_architectures(RESULT TOOLKIT version JETSON bool GPUS sm... SUPPORTED sm...)
# GPUS are this machine's, and SUPPORTED is what the toolkit can compile. It looks at nothing else.
function(framecast_choose_architectures result)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TOOLKIT;JETSON" "GPUS;SUPPORTED")

  if(arg_JETSON)
    if(arg_TOOLKIT VERSION_LESS 11)
      set(chosen 53 62 72)
    elseif(arg_TOOLKIT VERSION_LESS 12.3) # JetPack 5, and so Xavier, can be upgraded as far as CUDA 12.2
      set(chosen 72 87)
    elseif(arg_TOOLKIT VERSION_LESS 13)
      set(chosen 87)
    else()
      set(chosen 87 110)
    endif()
    list(TRANSFORM chosen APPEND -real)
    set(${result} ${chosen} PARENT_SCOPE)
    return()
  endif()

  # Machine code also runs on the later GPUs of its major version.
  if(arg_TOOLKIT VERSION_LESS 11)
    set(common 60 70)
  elseif(arg_TOOLKIT VERSION_LESS 11.8)
    set(common 60 70 80)
  elseif(arg_TOOLKIT VERSION_LESS 12.8) # which begins to warn of those below 75
    set(common 60 70 80 90)
  else()
    set(common 75 80 90)
  endif()

  set(chosen)
  foreach(gpu IN LISTS arg_GPUS)
    if(gpu IN_LIST arg_SUPPORTED)
      list(APPEND chosen ${gpu})
    else()
      list(APPEND chosen ${common})
    endif()
  endforeach()
  if(NOT chosen)
    set(chosen ${common})
  endif()
  list(REMOVE_DUPLICATES chosen)
  list(SORT chosen COMPARE NATURAL)
  list(POP_BACK chosen newest)
  list(TRANSFORM chosen APPEND -real)
  set(${result} ${chosen} ${newest} PARENT_SCOPE)
endfunction()

# The choice for this machine and this nvcc. CMake's own "native" needs 3.24, and fails without a GPU.
function(framecast_detect_architectures result nvcc)
  execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE ".*release ([0-9.]+).*" "\\1" toolkit "${text}")

  execute_process(COMMAND ${nvcc} --list-gpu-code OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+" supported "${text}")

  set(gpus)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE text RESULT_VARIABLE status ERROR_QUIET TIMEOUT 30)
  if(status EQUAL 0)
    string(REGEX MATCHALL "[0-9]+\\.[0-9]" gpus "${text}")
    string(REPLACE "." "" gpus "${gpus}")
  endif()

  # A container may lack the file, but sees the kernel's modules.
  set(jetson OFF)
  if(EXISTS /etc/nv_tegra_release OR EXISTS /sys/module/tegra_fuse)
    set(jetson ON)
  endif()

  framecast_choose_architectures(chosen TOOLKIT ${toolkit} JETSON ${jetson} GPUS ${gpus} SUPPORTED ${supported})
  set(${result} ${chosen} PARENT_SCOPE)
endfunction()
