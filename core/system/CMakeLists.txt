find_package(Threads REQUIRED)
module(sw_system PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
