# Included when `abot` builds the interfaces. The ROS wheels export the Python include folders of
# the machine that built them, and CMake refuses folders that do not exist.
function(drop_absent_include_folders)
  get_directory_property(targets IMPORTED_TARGETS)
  list(FILTER targets INCLUDE REGEX "__rosidl_generator_py$")
  foreach(target IN LISTS targets)
    get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
    foreach(folder IN LISTS folders)
      if(NOT EXISTS "${folder}")
        list(REMOVE_ITEM folders "${folder}")
      endif()
    endforeach()
    set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
  endforeach()
endfunction()

cmake_language(DEFER CALL drop_absent_include_folders)
