// SPDX-License-Identifier: MIT
#include "count/stopper.h"

static void on_request(struct control *control, struct control_client *client, const char *text)
{
	struct stopper *stopper = container_of(control, struct stopper, control);

	(void)text;
	if (client->verb == CONTROL_STOP)
		stopper->supervisor->must_stop = true;
	else
		control_answer(client, &(struct control_reply){
					       .failed = true,
					       .cause = "a count can only be stopped",
					       .remedy = "Stop it with -stop, and start another.",
				       });
}

struct error *stopper_open(struct stopper *stopper, struct supervisor *supervisor,
			   enum control_origin origin)
{
	stopper->supervisor = supervisor;
	return control_open(&stopper->control, "", origin);
}

void stopper_close(struct stopper *stopper, const struct error *error)
{
	struct control_reply reply = { 0 };

	stopper_serve(stopper);
	control_stop_listening(&stopper->control);
	control_reply_fail(&reply, error);
	for (size_t i = 0; i < CONTROL_CLIENTS; i++)
		if (stopper->control.clients[i].has_asked)
			control_answer(&stopper->control.clients[i], &reply);
	control_close(&stopper->control);
}

int stopper_fd(const struct stopper *stopper)
{
	return control_fd(&stopper->control);
}

void stopper_serve(struct stopper *stopper)
{
	control_serve(&stopper->control, on_request);
}
