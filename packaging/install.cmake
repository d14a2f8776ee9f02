# What `cmake --install` copies; the Debian package and scripts/bundle are made from it.
# The layout below the prefix is fixed, because base/paths.c finds everything from the executable.

set(resources share/crosstalk)
set(manual share/doc/crosstalk)
set(generated ${PROJECT_BINARY_DIR}/packaging)

# The modules, recorders and helpers: whatever is built as crosstalk-SOMETHING in or below `folder`.
function(find_companions folder result)
  set(found)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(MODULE_LIBRARY|SHARED_LIBRARY|EXECUTABLE)$")
      get_target_property(name ${target} OUTPUT_NAME)
      if(name MATCHES "^crosstalk-" OR target MATCHES "^crosstalk-")
        list(APPEND found ${target})
      endif()
    endif()
  endforeach()
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(subfolder ${subfolders})
    find_companions(${subfolder} below)
    list(APPEND found ${below})
  endforeach()
  set(${result} ${found} PARENT_SCOPE)
endfunction()

find_companions(${PROJECT_SOURCE_DIR} companions)
foreach(target crosstalk ${companions})
  get_target_property(libraries ${target} LINK_LIBRARIES)
  # Otherwise CMake pads the search path with empty entries, which mean the working folder.
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  if(journal IN_LIST libraries)
    set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  endif()
  # For libraries outside the system's folders. An MPI that needs a path brings its own flags.
  if(NOT libraries MATCHES "MPI::")
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
endforeach()
install(TARGETS crosstalk DESTINATION bin)
install(TARGETS ${companions} DESTINATION lib/crosstalk)

# install_folder(FOLDER DESTINATION [options of install...]): FOLDER keeps its path below there.
function(install_folder folder destination)
  install(DIRECTORY ${folder}/ DESTINATION ${destination}/${folder} ${ARGN}
    PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN ".*" EXCLUDE)
endfunction()

# The tool compiles against its own copy of the headers: /usr/include must not reach NVRTC.
foreach(folder include protocols scenarios schema cli/starter gpu_backend/device traces/samples)
  install_folder(${folder} ${resources})
endforeach()
install(DIRECTORY include/ DESTINATION include FILES_MATCHING PATTERN *.h)
install_folder(docs ${manual})
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} *.md)
install(FILES ${pages} LICENSE DESTINATION ${manual})

install(FILES ${PROJECT_BINARY_DIR}/crosstalk.1 DESTINATION share/man/man1)
install(FILES packaging/completion/crosstalk.bash
  DESTINATION share/bash-completion/completions RENAME crosstalk)
install(FILES packaging/completion/crosstalk.zsh
  DESTINATION share/zsh/site-functions RENAME _crosstalk)
install(FILES packaging/completion/crosstalk.fish DESTINATION share/fish/vendor_completions.d)

configure_file(packaging/crosstalk.pc.in ${generated}/crosstalk.pc @ONLY)
install(FILES ${generated}/crosstalk.pc DESTINATION share/pkgconfig)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(${generated}/CrosstalkConfigVersion.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES packaging/cmake/CrosstalkConfig.cmake packaging/cmake/CrosstalkRunTest.cmake
  ${generated}/CrosstalkConfigVersion.cmake DESTINATION share/cmake/Crosstalk)

# Only for scripts/bundle, whose machine has the GPU but no source tree.
set(on_request COMPONENT hardware_tests EXCLUDE_FROM_ALL)
install_folder(tests/gpu_backend ${resources} ${on_request})
install_folder(bench ${resources} USE_SOURCE_PERMISSIONS ${on_request})
install(FILES tests/end_to_end/support.py DESTINATION ${resources}/tests/end_to_end ${on_request})
