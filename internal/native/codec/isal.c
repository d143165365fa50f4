#include "codec.h"

#include <isa-l/igzip_lib.h>

struct h5g_isal {
    struct isal_zstream  stream;
    struct inflate_state inflater;
    _Alignas(64) uint8_t level_buffer[ISAL_DEF_LVL3_DEFAULT];
};

struct h5g_isal *h5g_isal_new(void) { return aligned_alloc(_Alignof(struct h5g_isal), sizeof(struct h5g_isal)); }

size_t h5g_isal_deflate(struct h5g_isal *isal, int level, void *out, uint32_t room, void *in, uint32_t bytes, int last)
{
    struct isal_zstream *stream = &isal->stream;
    isal_deflate_init(stream);
    stream->level          = level;
    stream->level_buf      = isal->level_buffer;
    stream->level_buf_size = level < 3 ? ISAL_DEF_LVL2_DEFAULT : ISAL_DEF_LVL3_DEFAULT;
    stream->flush          = last ? NO_FLUSH : SYNC_FLUSH;
    stream->end_of_stream  = last;
    stream->next_in        = (uint8_t *)in + 1;
    stream->avail_in       = bytes - 1;
    stream->next_out       = out;
    stream->avail_out      = room;

    /* Without a history, ISA-L's x86 code hashes the stream's address in the place of the third position
     * (write_first_byte in igzip_icf_body_h1_gr_bt.asm). Its output is then valid, but differs from thread to thread.
     * A dictionary avoids that code, and isal_deflate_stateless cannot have one. */
    if (isal_deflate_set_dict(stream, in, 1) != COMP_OK || isal_deflate(stream) != COMP_OK)
        return 0;
    /* The blocks are whole if all of the input was taken, and there was room to spare. */
    if (stream->avail_in > 0 || stream->avail_out == 0)
        return 0;
    if (stream->internal_state.state != (last ? ZSTATE_END : ZSTATE_NEW_HDR))
        return 0;
    return stream->total_out;
}

int64_t h5g_isal_inflate(struct h5g_isal *isal, void *out, uint32_t room, void *in, uint32_t bytes)
{
    struct inflate_state *state = &isal->inflater;
    isal_inflate_init(state);
    state->crc_flag  = ISAL_ZLIB;
    state->next_in   = in;
    state->avail_in  = bytes;
    state->next_out  = out;
    state->avail_out = room;
    if (isal_inflate_stateless(state) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH)
        return -1;
    return state->total_out;
}
