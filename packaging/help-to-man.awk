# SPDX-License-Identifier: MIT
# Help text is a usage, a description, and a list whose terms end at two spaces or in a word in capitals.

NR == 1 { print ".SH SYNOPSIS\n.nf" }
!described && /./ { print substr($0, 8); next }
!described { print ".fi\n.SH DESCRIPTION"; described = 1; next }
/^$/ { print ".PP"; next }

/^(  |      )[^ ]/ {
	sub(/^ +/, "")
	if (!match($0, /^(\\-., )?\\-\\-[^ ]+( [A-Z][A-Z]*)? /) && !match($0, /^[a-z]+(, [a-z]+)? /))
		RLENGTH = 0
	print ".TP\n\\fB" substr($0, 1, RLENGTH - 1) "\\fR"
	$0 = substr($0, RLENGTH + 1)
}

{
	sub(/^ +/, "")
	print "\\&" $0
}
