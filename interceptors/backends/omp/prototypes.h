/* OpenMP's runtime is not wrapped: it reports the begin and the end of its work through OMPT. Each kind of
 * such work is declared as a function, which gives it an entry in the API's table. Nothing calls them. */
#ifndef OMP_PROTOTYPES_H
#define OMP_PROTOTYPES_H

void event_target(void);
void event_enter_data(void);
void event_exit_data(void);
void event_update(void);
void event_target_nowait(void);
void event_enter_data_nowait(void);
void event_exit_data_nowait(void);
void event_update_nowait(void);
void event_other_construct(void);

void event_alloc(void);
void event_to_device(void);
void event_from_device(void);
void event_delete(void);
void event_associate(void);
void event_disassociate(void);
void event_other_data_op(void);

void event_submit(void);

#endif
