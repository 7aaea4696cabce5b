package limits

// PayloadOverhead returns how much larger than a payload its pool's size must be, given the size of the
// user header and the payload's alignment. It counts the worst padding, as iceoryx does when it picks a
// pool.
func PayloadOverhead(userHeaderSize, alignment uint64) uint64 {
	if userHeaderSize == 0 {
		return max(alignment, ChunkAlignment) - ChunkAlignment
	}
	const backOffset = 4 // the word before a payload that leads back to the chunk header
	return (userHeaderSize+backOffset-1)/backOffset*backOffset + max(backOffset, alignment)
}
