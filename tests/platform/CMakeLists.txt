add_test(NAME CudaArchitectures.FollowTheToolkitAndTheMachine
         COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/cuda_architectures_test.cmake)
set_tests_properties(CudaArchitectures.FollowTheToolkitAndTheMachine PROPERTIES LABELS unit)

add_executable(old_kernel old_kernel.cpp)
set_target_properties(old_kernel PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-bin)
