if exists("b:current_syntax")
  finish
endif

syntax keyword twillKeyword let struct enum return break continue
syntax keyword twillKeyword fn nextgroup=twillFunction skipwhite
syntax keyword twillConditional if else match
syntax keyword twillRepeat while for in
syntax keyword twillInclude import
syntax keyword twillOperator and or not band bor xor shl shr
syntax keyword twillBoolean true false

syntax match twillFunction "\h\w*" contained
syntax match twillType "\<\u\w*\l\w*\>\|\<[IF]64\>"
syntax match twillNumber "\(\<\d\+\(\.\d*\)\=\|\.\@1<!\.\d\+\)\([eE][-+]\=\d\+\)\="

" These are ordinary names anywhere else.
syntax match twillKeyword "^\s*\zs\(mode\|unit\|type\)\ze\s\+\h"
syntax match twillInclude "\(\"\s*\)\@8<=\<as\>"

syntax match twillEscape /\\\%([ntr"\\]\|x\x\{2}\|u\x\{4}\)/ contained
syntax region twillString start=+"+ skip=+\\.+ end=+"+ contains=twillEscape
syntax match twillComment "#.*" contains=@Spell

" A string may hold line breaks, so only the top of the file tells what is inside one.
syntax sync fromstart

highlight default link twillKeyword Keyword
highlight default link twillConditional Conditional
highlight default link twillRepeat Repeat
highlight default link twillInclude Include
highlight default link twillOperator Operator
highlight default link twillBoolean Boolean
highlight default link twillFunction Function
highlight default link twillType Type
highlight default link twillNumber Number
highlight default link twillEscape SpecialChar
highlight default link twillString String
highlight default link twillComment Comment

let b:current_syntax = "twill"
