cmake_minimum_required(VERSION 3.10)
project(client C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(POISSON REQUIRED IMPORTED_TARGET poisson)

add_executable(client client.c)
target_link_libraries(client PkgConfig::POISSON)
