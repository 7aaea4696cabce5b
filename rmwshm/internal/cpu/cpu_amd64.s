#include "textflag.h"

// The assembler has no PREFETCHW.
#define PREFETCHW_AX BYTE $0x0F; BYTE $0x0D; BYTE $0x08
#define WRITE(at) MOVQ at(BX), AX; PREFETCHW_AX
#define READ(at) MOVQ at(BX), AX; PREFETCHT0 (AX)

TEXT ·Pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

TEXT ·Fetch(SB), NOSPLIT, $0-8
	MOVQ lines+0(FP), BX
	WRITE(0)
	WRITE(8)
	WRITE(16)
	WRITE(24)
	READ(32)
	READ(40)
	READ(48)
	RET

TEXT ·Own(SB), NOSPLIT, $0-8
	MOVQ line+0(FP), AX
	PREFETCHW_AX
	RET

TEXT ·Goroutine(SB), NOSPLIT, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET
