/* The cases of listing_test.c. */
// clang-format off
CASE(asm_enter(as, 40),
     "push rbx; push rbp; push r12; push r13; push r14; push r15; sub rsp,0x38; mov r8,rdx; "
     "mov r9,rcx",
     "sub sp, sp, #0x60; stp x19, x20, [sp]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]; "
     "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]; "
     "sub sp, sp, #0x30")
CASE(asm_leave(as),
     "mov rax,rdi; add rsp,0x38; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx; ret",
     "add sp, sp, #0x30; ldp x19, x20, [sp]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]; "
     "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]; "
     "add sp, sp, #0x60; ret")
CASE(asm_call(as, 0x123456789a),
     "mov rdx,r8; mov rcx,r9; movabs rax,0x123456789a; call rax; mov rdi,rax",
     "mov x16, #0x789a; movk x16, #0x3456, lsl #16; movk x16, #0x12, lsl #32; blr x16")
CASE(asm_move(as, 11, 1), "mov r15,rsi", "mov x11, x1")
CASE(asm_constant(as, 0, 0), "mov edi,0x0", "mov x0, #0x0")
CASE(asm_constant(as, 2, -2), "mov r8,0xfffffffffffffffe", "mov x2, #0xfffffffffffffffe")
CASE(asm_constant(as, 6, 0xffff0000), "mov ebx,0xffff0000", "mov x6, #0xffff0000")
CASE(asm_constant(as, 9, INT64_MIN + 5),
     "movabs r13,0x8000000000000005",
     "mov x9, #0xffffffffffff0005; movk x9, #0x0, lsl #16; movk x9, #0x0, lsl #32; "
     "movk x9, #0x8000, lsl #48")
CASE(asm_float_constant(as, 9, 0), "vxorpd xmm9,xmm9,xmm9", "fmov d17, xzr")
CASE(asm_float_constant(as, 1, 1.5),
     "movabs rax,0x3ff8000000000000; vmovq xmm1,rax", "mov x16, #0x3ff8000000000000; fmov d1, x16")
CASE(asm_load(as, CELL_U8, 1, indexed(0, 2, 0, 0)),
     "movzx esi,BYTE PTR [rdi+r8*1]", "ldrb w1, [x0, x2]")
CASE(asm_store(as, CELL_U8, 1, indexed(0, 2, 0, 0)),
     "mov BYTE PTR [rdi+r8*1],sil", "strb w1, [x0, x2]")
CASE(asm_load(as, CELL_U32, 1, address_at(7, 0)), "rex mov esi,DWORD PTR [rbp+0x0]", "ldr w1, [x7]")
CASE(asm_store(as, CELL_U32, 1, address_at(7, 0)),
     "rex mov DWORD PTR [rbp+0x0],esi", "str w1, [x7]")
CASE(asm_load(as, CELL_I32, 1, address_at(8, -4)),
     "movsxd rsi,DWORD PTR [r12-0x4]", "ldursw x1, [x8, #-4]")
CASE(asm_load(as, CELL_I64, 1, address_at(STACK_BASE, 128)),
     "mov rsi,QWORD PTR [rsp+0x80]", "ldr x1, [sp, #128]")
CASE(asm_store(as, CELL_I64, 1, address_at(STACK_BASE, 128)),
     "mov QWORD PTR [rsp+0x80],rsi", "str x1, [sp, #128]")
CASE(asm_load(as, CELL_F32, 10, indexed(9, 8, 2, 0)),
     "vmovss xmm10,DWORD PTR [r13+r12*4+0x0]; vcvtss2sd xmm10,xmm10,xmm10",
     "ldr s18, [x9, x8, lsl #2]; fcvt d18, s18")
CASE(asm_store(as, CELL_F32, 10, indexed(9, 8, 2, 0)),
     "vcvtsd2ss xmm15,xmm10,xmm10; vmovss DWORD PTR [r13+r12*4+0x0],xmm15",
     "fcvt s31, d18; str s31, [x9, x8, lsl #2]")
CASE(asm_load(as, CELL_F64, 10, indexed(1, 6, 3, 8)),
     "vmovsd xmm10,QWORD PTR [rsi+rbx*8+0x8]", "add x16, x1, x6, uxtx #3; ldr d18, [x16, #8]")
CASE(asm_store(as, CELL_F64, 10, indexed(1, 6, 3, 8)),
     "vmovsd QWORD PTR [rsi+rbx*8+0x8],xmm10", "add x16, x1, x6, uxtx #3; str d18, [x16, #8]")
CASE(asm_load(as, CELL_F64, 10, address_at(3, 1000001)),
     "vmovsd xmm10,QWORD PTR [r9+0xf4241]",
     "mov x17, #0x4241; movk x17, #0xf, lsl #16; ldr d18, [x3, x17]")
CASE(asm_store(as, CELL_F64, 10, address_at(3, 1000001)),
     "vmovsd QWORD PTR [r9+0xf4241],xmm10",
     "mov x17, #0x4241; movk x17, #0xf, lsl #16; str d18, [x3, x17]")
CASE(asm_integer(as, INTEGER_ADD, 0, 2, 6), "lea rdi,[r8+rbx*1]", "add x0, x2, x6")
CASE(asm_integer(as, INTEGER_SUB, 0, 2, 6), "mov rdi,r8; sub rdi,rbx", "sub x0, x2, x6")
CASE(asm_integer(as, INTEGER_MUL, 0, 2, 6), "mov rdi,r8; imul rdi,rbx", "mul x0, x2, x6")
CASE(asm_integer(as, INTEGER_AND, 0, 2, 6), "mov rdi,r8; and rdi,rbx", "and x0, x2, x6")
CASE(asm_integer(as, INTEGER_OR, 0, 2, 6), "mov rdi,r8; or rdi,rbx", "orr x0, x2, x6")
CASE(asm_integer(as, INTEGER_XOR, 0, 2, 6), "mov rdi,r8; xor rdi,rbx", "eor x0, x2, x6")
CASE(asm_integer(as, INTEGER_SHIFT_LEFT, 0, 2, 6),
     "mov rcx,rbx; mov rdi,r8; shl rdi,cl", "lsl x0, x2, x6")
CASE(asm_integer(as, INTEGER_SHIFT_RIGHT, 0, 2, 6),
     "mov rcx,rbx; mov rdi,r8; shr rdi,cl", "lsr x0, x2, x6")
CASE(asm_integer(as, INTEGER_SHIFT_RIGHT_SIGNED, 0, 2, 6),
     "mov rcx,rbx; mov rdi,r8; sar rdi,cl", "asr x0, x2, x6")
CASE(asm_integer(as, INTEGER_QUOTIENT, 0, 2, 6),
     "mov rax,r8; cqo; idiv rbx; mov rdi,rax", "sdiv x0, x2, x6")
CASE(asm_integer(as, INTEGER_REMAINDER, 0, 2, 6),
     "mov rax,r8; cqo; idiv rbx; mov rdi,rdx", "sdiv x16, x2, x6; msub x0, x16, x6, x2")
CASE(asm_integer(as, INTEGER_SUB, 1, 0, 1),
     "mov rax,rdi; sub rax,rsi; mov rsi,rax", "sub x1, x0, x1")
CASE(asm_integer_constant(as, INTEGER_ADD, 0, 1, -8), "lea rdi,[rsi-0x8]", "sub x0, x1, #0x8")
CASE(asm_integer_constant(as, INTEGER_SUB, 0, 0, 5000),
     "sub rdi,0x1388", "mov x17, #0xffffffffffffec78; add x0, x0, x17, uxtx")
CASE(asm_integer_constant(as, INTEGER_MUL, 0, 3, 10),
     "imul rdi,r9,0xa", "mov x17, #0xa; mul x0, x3, x17")
CASE(asm_integer_constant(as, INTEGER_AND, 0, 0, 0xffffffff),
     "mov ecx,0xffffffff; and rdi,rcx",
     "mov x17, #0xffff; movk x17, #0xffff, lsl #16; and x0, x0, x17")
CASE(asm_integer_constant(as, INTEGER_SHIFT_LEFT, 0, 0, 3), "shl rdi,0x3", "lsl x0, x0, #3")
CASE(asm_integer_constant(as, INTEGER_SHIFT_RIGHT, 0, 0, 63), "shr rdi,0x3f", "lsr x0, x0, #63")
CASE(asm_integer_constant(as, INTEGER_SHIFT_RIGHT_SIGNED, 0, 0, 65),
     "sar rdi,0x1", "asr x0, x0, #1")
CASE(asm_checked(as, INTEGER_ADD, 0, 0, 1, start), "add rdi,rsi; jo +0", "adds x0, x0, x1; b.vs +0")
CASE(asm_checked(as, INTEGER_SUB, 0, 0, 1, start), "sub rdi,rsi; jo +0", "subs x0, x0, x1; b.vs +0")
CASE(asm_checked(as, INTEGER_MUL, 0, 0, 1, start),
     "imul rdi,rsi; jo +0", "smulh x16, x0, x1; mul x0, x0, x1; cmp x16, x0, asr #63; b.ne +0")
CASE(asm_float(as, FLOAT_ADD, 1, 9, 2), "vaddsd xmm1,xmm9,xmm2", "fadd d1, d17, d2")
CASE(asm_float(as, FLOAT_SUB, 1, 9, 14), "vsubsd xmm1,xmm9,xmm14", "fsub d1, d17, d22")
CASE(asm_float(as, FLOAT_MUL, 1, 9, 2), "vmulsd xmm1,xmm9,xmm2", "fmul d1, d17, d2")
CASE(asm_float(as, FLOAT_DIV, 1, 9, 14), "vdivsd xmm1,xmm9,xmm14", "fdiv d1, d17, d22")
CASE(asm_float(as, FLOAT_AND, 1, 9, 2), "vandpd xmm1,xmm9,xmm2", "and v1.8b, v17.8b, v2.8b")
CASE(asm_float(as, FLOAT_AND_NOT, 1, 9, 14), "vandnpd xmm1,xmm14,xmm9", "bic v1.8b, v17.8b, v22.8b")
CASE(asm_float(as, FLOAT_OR, 1, 9, 2), "vorpd xmm1,xmm9,xmm2", "orr v1.8b, v17.8b, v2.8b")
CASE(asm_float(as, FLOAT_XOR, 1, 9, 14), "vxorpd xmm1,xmm9,xmm14", "eor v1.8b, v17.8b, v22.8b")
CASE(asm_float_unary(as, FLOAT_MOVE, 8, 3), "vmovapd xmm8,xmm3", "fmov d16, d3")
CASE(asm_float_unary(as, FLOAT_SQRT, 8, 3), "vsqrtsd xmm8,xmm3,xmm3", "fsqrt d16, d3")
CASE(asm_float_unary(as, FLOAT_NEG, 8, 3),
     "vpcmpeqd xmm15,xmm15,xmm15; vpsllq xmm15,xmm15,0x3f; vxorpd xmm8,xmm15,xmm3", "fneg d16, d3")
CASE(asm_float_unary(as, FLOAT_ABS, 8, 3),
     "vpcmpeqd xmm15,xmm15,xmm15; vpsrlq xmm15,xmm15,0x1; vandpd xmm8,xmm15,xmm3", "fabs d16, d3")
CASE(asm_float_unary(as, FLOAT_ROUND_EVEN, 8, 3), "vroundsd xmm8,xmm3,xmm3,0x8", "frintn d16, d3")
CASE(asm_float_unary(as, FLOAT_FLOOR, 8, 3), "vroundsd xmm8,xmm3,xmm3,0x9", "frintm d16, d3")
CASE(asm_float_unary(as, FLOAT_CEIL, 8, 3), "vroundsd xmm8,xmm3,xmm3,0xa", "frintp d16, d3")
CASE(asm_float_unary(as, FLOAT_TRUNC, 8, 3), "vroundsd xmm8,xmm3,xmm3,0xb", "frintz d16, d3")
CASE(asm_float_unary(as, FLOAT_ROUND_TO_F32, 8, 3),
     "vcvtsd2ss xmm8,xmm3,xmm3; vcvtss2sd xmm8,xmm8,xmm8", "fcvt s16, d3; fcvt d16, s16")
CASE(asm_transfer(as, BITS_TO_FLOAT, 2, 9), "vmovq xmm2,r13", "fmov d2, x9")
CASE(asm_transfer(as, BITS_TO_GENERAL, 2, 9), "vmovq r8,xmm9", "fmov x2, d17")
CASE(asm_transfer(as, INTEGER_TO_FLOAT, 2, 9),
     "vxorpd xmm2,xmm2,xmm2; vcvtsi2sd xmm2,xmm2,r13", "scvtf d2, x9")
CASE(asm_transfer(as, TRUNCATE_TO_INTEGER, 2, 9), "vcvttsd2si r8,xmm9", "fcvtzs x2, d17")
CASE(asm_fma(as, 0, 1, 2, 3),
     "vmovapd xmm0,xmm3; vfmadd231sd xmm0,xmm1,xmm2", "fmadd d0, d1, d2, d3")
CASE(asm_fma(as, 2, 1, 2, 3), "vfmadd213sd xmm2,xmm1,xmm3", "fmadd d2, d1, d2, d3")
CASE(asm_select(as, 0, 1, 2, 3),
     "vblendvpd xmm0,xmm3,xmm2,xmm1", "fmov d0, d1; bsl v0.8b, v2.8b, v3.8b")
CASE(asm_select(as, 2, 1, 2, 3), "vblendvpd xmm2,xmm3,xmm2,xmm1", "bif v2.8b, v3.8b, v1.8b")
CASE(asm_select(as, 3, 1, 2, 3), "vblendvpd xmm3,xmm3,xmm2,xmm1", "bit v3.8b, v2.8b, v1.8b")
CASE(asm_mask(as, IF_EQUAL, 0, 1, 2), "vcmpeqsd xmm0,xmm1,xmm2", "fcmeq d0, d1, d2")
CASE(asm_mask(as, IF_NOT_EQUAL, 0, 1, 2),
     "vcmpneqsd xmm0,xmm1,xmm2", "fcmeq d0, d1, d2; mvn v0.8b, v0.8b")
CASE(asm_mask(as, IF_LESS, 0, 1, 2), "vcmpltsd xmm0,xmm1,xmm2", "fcmgt d0, d2, d1")
CASE(asm_mask(as, IF_GREATER_EQUAL, 0, 1, 2), "vcmpgesd xmm0,xmm1,xmm2", "fcmge d0, d1, d2")
CASE(asm_mask(as, IF_GREATER, 0, 1, 2), "vcmpgtsd xmm0,xmm1,xmm2", "fcmgt d0, d1, d2")
CASE(asm_mask(as, IF_LESS_EQUAL, 0, 1, 2), "vcmplesd xmm0,xmm1,xmm2", "fcmge d0, d2, d1")
CASE(asm_jump(as, start), "jmp +0", "b +0")
CASE(asm_branch(as, IF_EQUAL, 0, 4, start), "cmp rdi,r10; je +0", "cmp x0, x4; b.eq +0")
CASE(asm_branch(as, IF_NOT_EQUAL, 0, 4, start), "cmp rdi,r10; jne +0", "cmp x0, x4; b.ne +0")
CASE(asm_branch(as, IF_LESS, 0, 4, start), "cmp rdi,r10; jl +0", "cmp x0, x4; b.lt +0")
CASE(asm_branch(as, IF_GREATER_EQUAL, 0, 4, start), "cmp rdi,r10; jge +0", "cmp x0, x4; b.ge +0")
CASE(asm_branch(as, IF_GREATER, 0, 4, start), "cmp rdi,r10; jg +0", "cmp x0, x4; b.gt +0")
CASE(asm_branch(as, IF_LESS_EQUAL, 0, 4, start), "cmp rdi,r10; jle +0", "cmp x0, x4; b.le +0")
CASE(asm_branch(as, IF_BELOW, 0, 4, start), "cmp rdi,r10; jb +0", "cmp x0, x4; b.cc +0")
CASE(asm_branch(as, IF_ABOVE_EQUAL, 0, 4, start), "cmp rdi,r10; jae +0", "cmp x0, x4; b.cs +0")
CASE(asm_branch_constant(as, IF_LESS, 1, 7, start), "cmp rsi,0x7; jl +0", "cmp x1, #0x7; b.lt +0")
CASE(asm_branch_constant(as, IF_LESS, 1, -0x100000000, start),
     "movabs rax,0xffffffff00000000; cmp rsi,rax; jl +0",
     "mov x16, #0xffffffffffff0000; movk x16, #0x0, lsl #16; cmp x1, x16; b.lt +0")
CASE((as->has_far_branches = true, asm_branch(as, IF_LESS, 0, 1, start)),
     "cmp rdi,rsi; jl +0", "cmp x0, x1; b.ge +12; b +0")
CASE(asm_branch_float(as, IF_EQUAL, true, 1, 2, start),
     "vucomisd xmm1,xmm2; jp +12; je +0", "fcmp d1, d2; b.eq +0")
CASE(asm_branch_float(as, IF_NOT_EQUAL, true, 1, 2, start),
     "vucomisd xmm1,xmm2; jne +0; jp +0", "fcmp d1, d2; b.ne +0")
CASE(asm_branch_float(as, IF_LESS, true, 1, 2, start),
     "vucomisd xmm2,xmm1; ja +0", "fcmp d1, d2; b.mi +0")
CASE(asm_branch_float(as, IF_GREATER_EQUAL, false, 1, 2, start),
     "vucomisd xmm1,xmm2; jb +0", "fcmp d1, d2; b.lt +0")
CASE(asm_branch_float(as, IF_GREATER, true, 1, 2, start),
     "vucomisd xmm1,xmm2; ja +0", "fcmp d1, d2; b.gt +0")
CASE(asm_branch_float(as, IF_LESS_EQUAL, false, 1, 2, start),
     "vucomisd xmm2,xmm1; jb +0", "fcmp d1, d2; b.hi +0")
