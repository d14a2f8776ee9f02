pkg_check_modules(SIMGRID REQUIRED IMPORTED_TARGET simgrid>=3.32)
# simgrid.cpp relies on behaviour that SimGrid does not promise and the compiler cannot check.
if(NOT SIMGRID_VERSION VERSION_EQUAL 3.32 AND NOT SIMGRID_VERSION VERSION_EQUAL 4.0)
  message(WARNING "Crosstalk is tested with SimGrid 3.32 and 4.0, and this is ${SIMGRID_VERSION}. "
    "Before you trust `sim`, run: ctest --test-dir ${PROJECT_BINARY_DIR} -R unit.timing")
endif()

# SimGrid takes tens of milliseconds to load, which only `sim` should pay.
add_library(simgrid_module MODULE simgrid.cpp)
set_target_properties(simgrid_module PROPERTIES
  PREFIX "" OUTPUT_NAME crosstalk-simgrid CXX_VISIBILITY_PRESET hidden)
target_link_libraries(simgrid_module PRIVATE PkgConfig::SIMGRID)

add_executable(crosstalk-simgrid-routes simgrid_routes.cpp simgrid_text.cpp)
target_link_libraries(crosstalk-simgrid-routes PRIVATE PkgConfig::SIMGRID)

crosstalk_library(timing sim/timing USES hazards ${CMAKE_DL_LIBS})
add_dependencies(timing simgrid_module crosstalk-simgrid-routes)
crosstalk_library(replay sim/replay USES timing structure)

# The peer of bench/sim_speed.py.
add_executable(sim_bare EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/sim_bare.cpp)
target_link_libraries(sim_bare PRIVATE PkgConfig::SIMGRID)
