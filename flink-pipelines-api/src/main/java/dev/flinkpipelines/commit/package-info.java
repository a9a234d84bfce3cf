/** What a custom format's writers implement. */
@NullMarked
package dev.flinkpipelines.commit;

import org.jspecify.annotations.NullMarked;
