{
  "variables": {
    # Set by CI: `node-gyp rebuild --strict=true`, and `--sanitize=true` for ASan and UBSan.
    "strict%": "false",
    "sanitize%": "false",
  },
  "targets": [
    {
      "target_name": "uvscope",
      "sources": ["<!@(find native -name '*.cc')"],
      "include_dirs": ["<!(node -p \"require('node-addon-api').include_dir\")"],
      "defines": ["NAPI_VERSION=8", "NAPI_DISABLE_CPP_EXCEPTIONS"],
      "cflags_cc": ["-std=c++17", "-fvisibility=hidden", "-flto", "-fno-plt", "-Wall", "-Wextra"],
      "xcode_settings": {
        "CLANG_CXX_LANGUAGE_STANDARD": "c++17",
        "GCC_SYMBOLS_PRIVATE_EXTERN": "YES",
        "MACOSX_DEPLOYMENT_TARGET": "11.0",
      },
      "conditions": [
        # The survey is kept for the whole process, so the last worker to end must not unload it.
        ["OS=='linux'", {"ldflags": ["-flto=auto", "-Wl,-z,nodelete"]}],
        ["strict=='true'", {"cflags_cc": ["-Werror"], "ldflags": ["-Werror"]}],
        ["sanitize=='true'", {
          "cflags_cc": ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
          "ldflags": ["-fsanitize=address,undefined"],
        }],
      ],
    },
  ],
}
