# The flags that strida::cpu brings under MinGW's g++. The project that links it tests the condition.
set(mingw "$<AND:$<PLATFORM_ID:Windows>,$<CXX_COMPILER_ID:GNU>>")

# The first makes AVX safe, as backends/strida/cpu/config.hpp explains, and needs binutils 2.38. The
# second lifts the limit on an object's sections, of which each template's instance takes several.
set(assembler_flags "$<${mingw}:-Wa,-muse-unaligned-vector-move,-mbig-obj>")
target_compile_definitions(strida_cpu INTERFACE $<${mingw}:STRIDA_MINGW_AVX>)
target_compile_options(strida_cpu INTERFACE ${assembler_flags})
target_link_options(strida_cpu INTERFACE ${assembler_flags}) # With -flto, the assembler runs then.
