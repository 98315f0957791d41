find_package(nlohmann_json REQUIRED)
room(sw_io PUBLIC sw_infer PRIVATE nlohmann_json::nlohmann_json)
