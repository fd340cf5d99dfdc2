cmake_minimum_required(VERSION 3.16)
project(consumer C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(GPX REQUIRED IMPORTED_TARGET gpx>=1.0)

add_executable(main main.c)
target_link_libraries(main PRIVATE PkgConfig::GPX)
