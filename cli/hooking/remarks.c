// SPDX-License-Identifier: MIT
#include "hooking/remarks.h"
#include "analysis/functions/copies.h"
#include "common/support/text.h"

static void remark_on_copies(struct outcomes *outcomes, const struct function_spec *spec,
			     const struct candidate *chosen)
{
	const struct object *object = object_of(chosen->file);
	const struct match *match = chosen->match;
	SCOPED_BUFFER(inliners);
	SCOPED_BUFFER(clones);

	if (!object || match->is_ifunc)
		return;
	list_inliners_of_address(object, match->address, &inliners);
	if (inliners.length)
		say_once(outcomes, "'%s' is also inlined into %s, and those calls are not seen",
			 spec->text, buffer_text(&inliners));
	if (*match->symbol)
		list_clones(object, match->symbol, match->address, &clones);
	if (clones.length)
		say_once(outcomes,
			 "the compiler also made %s of '%s', and calls that go straight there are "
			 "not seen",
			 buffer_text(&clones), spec->text);
}

void remark_on_hook(struct outcomes *outcomes, const struct loaded_files *loaded,
		    unsigned int function, const struct candidate *chosen)
{
	const struct function_spec *spec = &asked_functions.specs[function];
	const struct match *match = chosen->match;
	struct known_file *file = chosen->file;
	SCOPED_BUFFER(others);

	list_passed_over(loaded, function, chosen, &others);
	if (others.length)
		say_once(outcomes, "'%s' is hooked in %s. For another of that name, give %s",
			 spec->text, file->name, buffer_text(&others));
	if (file->remarked & BIT(function))
		return;
	file->remarked |= BIT(function);
	if (match->is_stand_in)
		say_once(outcomes,
			 "'%s' is hooked as %s, the compiler's version of it, whose arguments and "
			 "result may differ from the source's",
			 spec->text, match->symbol);
	if (match->is_ifunc && file->traits.is_glibc &&
	    is_listed("memcpy,memmove", ',', match->symbol))
		say_once(outcomes,
			 "glibc has one routine for memcpy and memmove, so calls of both count");
	remark_on_copies(outcomes, spec, chosen);
}
