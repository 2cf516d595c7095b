// SPDX-License-Identifier: MIT
#include "hooking/board.h"
#include "common/format/ring.h"
#include "os/memory.h"
#include "os/messages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int board_open(void)
{
	int board = memfd_create("rawpmu-hooks", MFD_CLOEXEC | MFD_ALLOW_SEALING);

	/* The page is allocated now, and cannot be taken away, so no process gets SIGBUS from it.
	 */
	if (board < 0 || fallocate(board, 0, 0, sizeof(struct hook_board)) ||
	    fcntl(board, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		die(STATUS_UNMEASURED, "cannot make memory to share with the command: %s",
		    errno_text(errno));
	return board;
}

int board_lend(int board)
{
	SCOPED_TEXT(path, format_text("/proc/self/fd/%d", board));
	int lent = open(path, O_RDWR | O_CLOEXEC);

	if (lent < 0 || !fcntl(lent, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }))
		return lent;
	close(lent);
	return -1;
}

bool board_is_held(int board)
{
	return byte_is_locked(board, 0);
}

void board_close(int board, struct hook_board *sum)
{
	struct hook_board counts;

	if (pread(board, &counts, sizeof(counts), 0) == sizeof(counts)) {
		sum->rings += counts.rings;
		for (size_t i = 0; i < MOST_HOOKS; i++)
			for (size_t why = 0; why < UNMEASURED_REASONS; why++)
				sum->unmeasured[i][why] += counts.unmeasured[i][why];
	}
	(void)!pwrite(board, &(bool){ true }, sizeof(bool),
		      offsetof(struct hook_board, has_no_recorder));
	close(board);
}
