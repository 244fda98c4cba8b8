# cmake -S examples -B build/example -Dsimext_DIR="$(simext config --cmakedir)"
cmake_minimum_required(VERSION 3.16)
project(search C)
find_package(simext CONFIG REQUIRED)
find_package(Threads REQUIRED)
add_executable(search search.c)
target_link_libraries(search simext::simext Threads::Threads)
