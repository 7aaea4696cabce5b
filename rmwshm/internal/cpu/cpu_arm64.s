#include "textflag.h"

#define WRITE(at) MOVD at(R1), R0; PRFM (R0), PSTL1KEEP
#define READ(at) MOVD at(R1), R0; PRFM (R0), PLDL1KEEP

TEXT ·Pause(SB), NOSPLIT, $0-0
	YIELD
	RET

TEXT ·Fetch(SB), NOSPLIT, $0-8
	MOVD lines+0(FP), R1
	WRITE(0)
	WRITE(8)
	WRITE(16)
	WRITE(24)
	READ(32)
	READ(40)
	READ(48)
	RET

TEXT ·Own(SB), NOSPLIT, $0-8
	MOVD line+0(FP), R0
	PRFM (R0), PSTL1KEEP
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVD g, ret+0(FP)
	RET
